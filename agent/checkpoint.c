// Leaving a fork of a recorded program behind, which neither the program nor its files notice.
#include <dirent.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "agent/agent.h"
#include "agent/wire.h"

int nowhere;

/// The numbers stay in use, since the program's objects still have them.
static bool let_go_of_descriptors(int listener, int null) {
  DIR *all = opendir("/proc/self/fd");
  if (!all)
    return false;
  for (const struct dirent *entry; (entry = readdir(all));) {
    int fd = (int)strtol(entry->d_name, NULL, 10);
    if (fd != listener && fd != dirfd(all))
      dup2(null, fd);
  }
  return closedir(all) == 0;
}

static bool protect_shared_memory(void) {
  FILE *maps = fopen("/proc/self/maps", "r");
  if (!maps)
    return false;
  char *line = NULL, *rest = NULL;
  for (size_t room = 0; getline(&line, &room, maps) > 0;) {
    Word start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
    if (rest[2] == 'w' && rest[4] == 's')
      mprotect((void *)start, end - start, PROT_READ);
  }
  free(line);
  return fclose(maps) == 0;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define REFUSE BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES)
#define NO(call) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), REFUSE
#define ONLY_TO_READ(call, flags)                                                                  \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 4), LOAD(args[flags]),                        \
      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_ACCMODE | O_CREAT | O_TRUNC, 0, 1), REFUSE, ALLOW

static bool confine(void) {
  // clang-format off
  struct sock_filter rules[] = {
      LOAD(nr), ONLY_TO_READ(open, 1), ONLY_TO_READ(openat, 2), NO(openat2), NO(creat),
      NO(execve), NO(execveat), NO(kill), NO(socket), NO(io_uring_setup),
      NO(mkdir), NO(mkdirat), NO(mknod), NO(mknodat), NO(unlink), NO(unlinkat), NO(rmdir),
      NO(rename), NO(renameat), NO(renameat2), NO(link), NO(linkat), NO(symlink), NO(symlinkat),
      NO(truncate), NO(chmod), NO(fchmod), NO(fchmodat), NO(chown), NO(fchown), NO(lchown),
      NO(fchownat), NO(utime), NO(utimes), NO(utimensat), NO(setxattr), NO(fsetxattr), ALLOW};
  // clang-format on
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
               &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0;
}

static void wait_as_checkpoint(int listener, const char *lifeline) {
  int null = open("/dev/null", O_RDWR);
  if (null < 0 || !let_go_of_descriptors(listener, null))
    _exit(0);
  int shell = open(lifeline, O_RDONLY | O_NONBLOCK);
  nowhere = fcntl(null, F_DUPFD, STDERR_FILENO + 1);
  if (shell < 0 || nowhere < 0 || !protect_shared_memory() || !confine())
    _exit(0);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  serve_listener(listener, shell);
}

// NOLINTBEGIN(*vfork*,*Vfork,bugprone-unsafe-functions): the fork must be no child of the program,
// which may wait for all of those. The process between them shares the memory, so that is copied
// once.
int checkpoint_leave(const char *lifeline, char *name) {
  volatile int listener = wire_listen(name);
  volatile pid_t pid = -1;
  pid_t between = listener < 0 ? -1 : vfork();
  if (between == 0) {
    setsid();
    pid_t forked = fork();
    if (forked == 0) {
      wait_as_checkpoint(listener, lifeline);
      return 0;
    }
    pid = forked;
    _exit(0);
  }
  if (between > 0)
    waitpid(between, NULL, 0);
  close(listener);
  return pid;
}
// NOLINTEND(*vfork*,*Vfork,bugprone-unsafe-functions)
