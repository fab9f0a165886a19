// Usage: mlirsh-usher AGENT COMMAND...
//
// Descriptor 3 is the door, which goes to the first program that has MLIR. The report on that
// program is written to descriptor 4, which is then closed. With --record before the agent, it
// reports on every program to the file in RECORDING_VARIABLE, and ends as the command does.
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/usher/usher.h"
#include "agent/wire.h"

enum { DOOR = 3, REPORT = 4, MOST_OBJECTS = 4096 };

static bool records;
static pid_t command;

/// The program itself has no path in the greeting.
static size_t read_objects(char *greeting, const char *program, Object *objects) {
  size_t count = 0;
  for (char *line = NULL, *path = NULL;
       count < MOST_OBJECTS && (line = strsep(&greeting, "\n")) && *line; count++) {
    objects[count].is_known = *line == '=';
    objects[count].bias = strtoull(line + (*line == '='), &path, 10);
    objects[count].path = *path && path[1] ? path + 1 : program;
  }
  return count;
}

/// True if the program has MLIR, whether or not it can be used.
static bool answer(int agent, FILE *report) {
  pid_t peer = wire_peer(agent);
  if (!peer)
    return false;
  static char *greeting;
  static size_t room;
  static Object objects[MOST_OBJECTS];
  static AgentTable table;
  static char program[PATH_MAX];
  char link[32];
  memset(program, 0, sizeof program);
  snprintf(link, sizeof link, "/proc/%d/exe", peer);
  FILE *in = fdopen(dup(agent), "r");
  if (!in)
    return false;
  bool is_greeted =
      getdelim(&greeting, &room, '\0', in) > 1 && readlink(link, program, sizeof program - 1) > 0;
  fclose(in);
  if (!is_greeted)
    return false;
  symbols_look_up(objects, read_objects(greeting, program, objects),
                  records ? GROUP_TO_RECORD : GROUP_TO_ATTACH, &table, report);
  fflush(report);
  wire_send(agent, &table, sizeof table, &(int){DOOR}, table.has_mlir && !records);
  return table.symbols[SYMBOL_RUN_PASS].address || table.symbols[SYMBOL_RUN_MANAGER].address;
}

static bool put_first(const char *variable, const char *value) {
  const char *others = getenv(variable);
  char *all = NULL;
  return asprintf(&all, "%s%s%s", value, others ? ":" : "", others ?: "") >= 0 &&
         setenv(variable, all, true) == 0;
}

/// A terminal tells the command itself.
static void pass_on(int number, siginfo_t *info, void *context __attribute__((unused))) {
  if (info->si_code == SI_USER)
    kill(command, number);
}

static FILE *open_report(void) {
  if (!records) {
    fcntl(DOOR, F_SETFD, FD_CLOEXEC);
    fcntl(REPORT, F_SETFD, FD_CLOEXEC);
    return fdopen(REPORT, "w");
  }
  const char *words = getenv(RECORDING_VARIABLE) ?: "";
  char path[64];
  snprintf(path, sizeof path, "/proc/%ld/fd/%s", strtol(words, NULL, 10),
           (strrchr(words, ' ') ?: " ") + 1);
  // Otherwise a program that is built with that sanitizer refuses to start.
  return put_first("ASAN_OPTIONS", "verify_asan_link_order=0") ? fopen(path, "ae") : NULL;
}

static int end_as_the_command(void) {
  int status = 0;
  while (waitpid(command, &status, 0) < 0 && errno == EINTR)
    continue;
  if (WIFSIGNALED(status)) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(WTERMSIG(status), SIG_DFL);
    raise(WTERMSIG(status));
  }
  return WEXITSTATUS(status);
}

int main(int argc, char **argv) {
  records = argc > 1 && strcmp(argv[1], "--record") == 0;
  argv += records;
  if (!records)
    unsetenv(RECORDING_VARIABLE);
  char name[WIRE_NAME_BYTES];
  int listener = argc > 2 + records ? wire_listen(name) : -1;
  if (listener < 0 || !put_first("LD_PRELOAD", argv[1]) || setenv(AGENT_VARIABLE, name, true) != 0)
    return EXIT_FAILURE;
  FILE *report = open_report();
  if (!report)
    return EXIT_FAILURE;
  command = fork();
  if (command == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execvp(argv[2], argv + 2);
  }
  if (command <= 0)
    _exit(EXIT_FAILURE);
  sigaction(SIGINT, &(struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO}, NULL);
  struct pollfd events[] = {{listener, POLLIN}, {(int)syscall(SYS_pidfd_open, command, 0), POLLIN}};
  for (bool is_done = false; !is_done && !events[1].revents;) {
    if (poll(events, 2, -1) <= 0 || !events[0].revents)
      continue;
    int agent = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    is_done = answer(agent, report) && !records;
    close(agent);
  }
  fclose(report);
  close(listener);
  if (!records)
    close(DOOR);
  return end_as_the_command();
}
