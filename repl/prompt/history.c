// The command history, kept under $XDG_STATE_HOME. Each entry is appended at once, so shells that
// share the file lose nothing.
#include "repl/prompt/prompt.h"
#include <errno.h>
#include <fcntl.h>
#include <readline/history.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "lib/support/file.h"
#include "repl/view/output.h"

enum { ENTRY_LIMIT = 10000, ENTRY_SIZE_LIMIT = 1 << 16 };

/// In the file an entry is one line, with this in place of its newlines.
#define LINE_BREAK "\x01"

static char *history_path(void) {
  return file_in_state_folder("history");
}

/// Shells take turns by locking the folder, since shortening the file replaces it.
static int lock_folder(const char *path) {
  g_autofree char *folder = g_path_get_dirname(path);
  int fd = g_mkdir_with_parents(folder, 0700) == 0 ? open(folder, O_RDONLY | O_CLOEXEC) : -1;
  if (fd >= 0)
    flock(fd, LOCK_EX);
  return fd;
}

bool history_load(void) {
  g_autofree char *path = history_path();
  AUTO_CLOSE int lock G_GNUC_UNUSED = lock_folder(path);
  using_history();
  read_history(path);
  if (history_length > 2 * ENTRY_LIMIT)
    history_truncate_file(path, ENTRY_LIMIT);
  for (HIST_ENTRY **entry = history_list(); entry && *entry; entry++)
    g_strdelimit((*entry)->line, LINE_BREAK, '\n');
  return history_length > 0;
}

void history_remember(const char *entry) {
  const HIST_ENTRY *last = history_get(history_base + history_length - 1);
  if (last && strcmp(last->line, entry) == 0)
    return;
  add_history(entry);
  if (strlen(entry) > ENTRY_SIZE_LIMIT)
    return;
  g_autofree char *path = history_path();
  g_autofree char *flat = g_strdelimit(g_strdup(entry), "\n", *LINE_BREAK);
  g_autofree char *line = g_strconcat(flat, "\n", NULL);
  AUTO_CLOSE int lock G_GNUC_UNUSED = lock_folder(path);
  AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  static bool warned;
  if ((fd >= 0 && file_write_fd(fd, span_of(line))) || warned)
    return;
  warned = true;
  output_message("warning", "history is not being saved: %s: %s", path, g_strerror(errno));
}
