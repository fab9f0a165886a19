// The action runs on a thread with a seccomp filter, which its children inherit. The filter holds
// each system call that names a file until the calling thread has noted the name.
#include "lib/support/file_trace.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <seccomp.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/support/file.h"

/// A record maps each path, escaped as in a URI, to its stamp or to UNTRACED. The stamp of a folder
/// whose contents do not matter starts with BARE_FOLDER.
#define BARE_FOLDER "a folder"
#define UNTRACED "not traced"

enum { NONE = -1, STACK_BYTES = 64 << 20, PARTING_MILLISECONDS = 50 };

typedef enum {
  FINDS,    ///< It learns what the path leads to, and who may use that.
  MEASURES, ///< It learns its size and times too.
  OPENS,
} Look;

/// Which argument of a system call is the folder, the path and the flags of `open`.
static const struct {
  int number;
  Look look;
  int folder, path, flags;
} calls[] = {
    {SCMP_SYS(open), OPENS, NONE, 0, 1},
    {SCMP_SYS(openat), OPENS, 0, 1, 2},
    {SCMP_SYS(openat2), OPENS, 0, 1, NONE},
    {SCMP_SYS(execve), OPENS, NONE, 0, NONE},
    {SCMP_SYS(execveat), OPENS, 0, 1, NONE},
    {SCMP_SYS(stat), MEASURES, NONE, 0, NONE},
    {SCMP_SYS(lstat), MEASURES, NONE, 0, NONE},
    {SCMP_SYS(newfstatat), MEASURES, 0, 1, NONE},
    {SCMP_SYS(statx), MEASURES, 0, 1, NONE},
    {SCMP_SYS(getxattr), MEASURES, NONE, 0, NONE},
    {SCMP_SYS(lgetxattr), MEASURES, NONE, 0, NONE},
    {SCMP_SYS(listxattr), MEASURES, NONE, 0, NONE},
    {SCMP_SYS(llistxattr), MEASURES, NONE, 0, NONE},
    {SCMP_SYS(access), FINDS, NONE, 0, NONE},
    {SCMP_SYS(faccessat), FINDS, 0, 1, NONE},
    {SCMP_SYS(faccessat2), FINDS, 0, 1, NONE},
    {SCMP_SYS(readlink), FINDS, NONE, 0, NONE},
    {SCMP_SYS(readlinkat), FINDS, 0, 1, NONE},
    {SCMP_SYS(chdir), FINDS, NONE, 0, NONE},
    {SCMP_SYS(statfs), FINDS, NONE, 0, NONE},
};

typedef struct {
  void (*action)(void *);
  void *data;
  int listener;
  int progress; // Counts up once when the listener is there, and once when the action is done.
  json_t *record;
  json_t *made;
} Trace;

static int listener_new(void) {

  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
  seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
  for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
    seccomp_rule_add(filter, SCMP_ACT_NOTIFY, calls[i].number, 0);
  int original = seccomp_load(filter) == 0 ? seccomp_notify_fd(filter) : -1;
  int listener = fcntl(original, F_DUPFD_CLOEXEC, 0);
  seccomp_release(filter);
  // libseccomp remembers the descriptor until a reset, which may close it. So that has to be now,
  // before its number can be another file's.
  seccomp_reset(NULL, 0);
  file_close(&original);
  return listener;
}

static void *act(void *data) {
  Trace *trace = data;
  trace->listener = listener_new();
  eventfd_write(trace->progress, 1);
  trace->action(trace->data);
  eventfd_write(trace->progress, 1);
  return NULL;
}

/// The absolute path that a call names. Empty if it names none, and null if it cannot be read.
static char *path_of(const struct seccomp_notif *call, int folder_index, int path_index) {
  char name[PATH_MAX] = "";
  char *start = (char *)(uintptr_t)call->data.args[path_index];
  if (start && process_vm_readv((pid_t)call->pid, &(struct iovec){name, sizeof name - 1}, 1,
                                &(struct iovec){start, sizeof name - 1}, 1, 0) < 0)
    return NULL;
  if (!*name || *name == '/')
    return g_strdup(name);
  int fd = folder_index == NONE ? AT_FDCWD : (int)call->data.args[folder_index];
  g_autofree char *link =
      g_strdup_printf(fd == AT_FDCWD ? "/proc/%u/cwd" : "/proc/%u/fd/%d", call->pid, fd);
  g_autofree char *folder = g_file_read_link(link, NULL);
  return folder ? g_build_filename(folder, name, NULL) : NULL;
}

/// With `bare`, a folder's stamp leaves out what is in it. A link's has its text, since its target
/// may not exist.
static char *stamp_of(const char *path, bool bare) {
  struct stat status;
  g_autofree char *target =
      bare && stat(path, &status) == 0 && S_ISDIR(status.st_mode)
          ? g_strdup_printf(BARE_FOLDER " %ju:%o:%u:%u", (uintmax_t)status.st_ino, status.st_mode,
                            status.st_uid, status.st_gid)
          : file_stamp(path);
  g_autofree char *link = g_file_read_link(path, NULL);
  g_autofree char *text = g_uri_escape_string(link ?: "", "/", false);
  return g_strconcat(target, " ", text, NULL);
}

/// Shells and interpreters look at these folders whatever they are asked to do, and files come and
/// go in them all the time: the working, home and temporary folders, and those above them.
static bool is_busy(const char *path) {
  if (!g_file_test(path, G_FILE_TEST_IS_DIR))
    return false;
  g_autofree char *working = g_get_current_dir();
  EACH_STRING (start, STRINGS(working, g_get_home_dir(), g_get_tmp_dir())) {
    g_autofree char *folder = g_strconcat(start, "/", NULL);
    for (char *slash = NULL; (slash = strrchr(folder, '/')); *slash = '\0') {
      slash[1] = '\0';
      if (file_same(folder, path))
        return true;
    }
  }
  return false;
}

/// A path that is not known spoils the record.
static bool is_worth_noting(json_t *record, const char *path) {
  if (!path)
    json_object_set_new(record, "", json_string(UNTRACED));
  return path && *path &&
         !text_matches_any(path, STRINGS("/proc/*", "/sys/*", "/dev/fd/*", "/dev/std*",
                                         "/dev/null*", "/dev/tty*", "/dev/urandom*"));
}

void file_trace_add(json_t *record, const char *path) {
  if (!is_worth_noting(record, path))
    return;
  g_autofree char *key = g_uri_escape_string(path, "/", false);
  g_autofree char *stamp = stamp_of(path, false);
  json_object_set_new(record, key, json_string(stamp));
}

static void note(const Trace *trace, const struct seccomp_notif *call) {
  size_t i = 0;
  while (calls[i].number != call->data.nr)
    i++;
  g_autofree char *path = path_of(call, calls[i].folder, calls[i].path);
  if (!is_worth_noting(trace->record, path))
    return;
  g_autofree char *key = g_uri_escape_string(path, "/", false);
  int flags = calls[i].flags == NONE ? O_RDONLY : (int)call->data.args[calls[i].flags];
  if (flags & (O_TRUNC | O_EXCL))
    json_object_set_new(trace->made, key, json_true());
  if ((flags & O_ACCMODE) != O_RDONLY &&
      ((flags & O_ACCMODE) == O_WRONLY || (flags & O_TMPFILE) == O_TMPFILE))
    return;
  const char *known = json_string_value(json_object_get(trace->record, key));
  if (json_object_get(trace->made, key) || (known && !g_str_has_prefix(known, BARE_FOLDER)))
    return;
  Look look = flags & O_PATH ? MEASURES : calls[i].look;
  g_autofree char *stamp = stamp_of(path, look == FINDS || (look == MEASURES && is_busy(path)));
  if (!known || !g_str_has_prefix(stamp, BARE_FOLDER))
    json_object_set_new(trace->record, key, json_string(stamp));
}

/// Lets calls go on until `until` can be read, none comes in time, or the filter has no user left.
/// It returns true in the last case. `trace` may be null.
static bool serve(int listener, int until, int milliseconds, const Trace *trace) {
  double deadline = clock_seconds() + milliseconds / 1e3;
  for (;;) {
    struct pollfd events[] = {{listener, POLLIN, 0}, {until, POLLIN, 0}};
    poll(events, 2, milliseconds);
    struct seccomp_notif call = {0};
    if (events[0].revents & POLLIN && ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
      if (trace)
        note(trace, &call);
      ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
            &(struct seccomp_notif_resp){.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    }
    if (events[0].revents & POLLHUP)
      return true;
    if (events[1].revents || (milliseconds >= 0 && clock_seconds() > deadline))
      return false;
  }
}

/// A daemon that the action started, such as a build server, could open no file without a listener.
static void leave_a_listener(int listener) {
  pid_t child = fork();
  if (child == 0 && setsid() > 0 && fork() == 0) {
    dup2(listener, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    serve(STDIN_FILENO, -1, -1, NULL);
  }
  if (child == 0)
    _exit(0);
  waitpid(child, NULL, 0);
}

json_t *file_trace(void (*action)(void *), void *data) {
  AUTO_CLOSE int progress = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE);
  g_autoptr(json_t) made = json_object();
  Trace trace = {.action = action,
                 .data = data,
                 .listener = -1,
                 .progress = progress,
                 .record = json_object(),
                 .made = made};
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_t thread;
  if (progress >= 0 && pthread_create(&thread, &attributes, act, &trace) == 0) {
    eventfd_read(progress, &(eventfd_t){0});
    serve(trace.listener, progress, -1, &trace);
    pthread_join(thread, NULL);
  } else {
    action(data);
  }
  pthread_attr_destroy(&attributes);
  if (trace.listener < 0)
    json_object_set_new(trace.record, "", json_string(UNTRACED));
  else if (!serve(trace.listener, -1, PARTING_MILLISECONDS, NULL))
    leave_a_listener(trace.listener);
  file_close(&trace.listener);
  return trace.record;
}

bool file_trace_is_current(json_t *record) {
  const char *key = NULL;
  json_t *then = NULL;
  json_object_foreach (record, key, then) {
    g_autofree char *path = g_uri_unescape_string(key, NULL);
    g_autofree char *now = stamp_of(path, g_str_has_prefix(json_string_value(then), BARE_FOLDER));
    if (strcmp(now, json_string_value(then)) != 0)
      return false;
  }
  return true;
}

void file_trace_list(json_t *record, GHashTable *paths) {
  const char *key = NULL;
  json_t *stamp = NULL;
  json_object_foreach (record, key, stamp)
    if (g_ascii_isdigit(*json_string_value(stamp)))
      g_hash_table_add(paths, g_uri_unescape_string(key, NULL));
}
