// Running a command again whenever a file changes. Files are polled by their stamps, which also
// works on network folders, and for editors that save by renaming.
#include <poll.h>
#include <sys/stat.h>

#include "lib/session/files.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "repl/commands/commands.h"
#include "repl/dispatch/loop.h"

enum { POLL_MILLISECONDS = 50, QUIET_POLLS = 2 };

static bool has_changed_after(const char *path, struct timespec moment) {
  struct stat status;
  return stat(path, &status) == 0 &&
         (status.st_ctim.tv_sec > moment.tv_sec ||
          (status.st_ctim.tv_sec == moment.tv_sec && status.st_ctim.tv_nsec > moment.tv_nsec));
}

static struct timespec time_of_day(void) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  return now;
}

/// Starts to follow the inputs that are new. One that has changed since the command `began` may
/// have been read before that.
static void follow_inputs(Session *session, GHashTable *stamps, struct timespec began) {
  g_autoptr(GPtrArray) paths = session_input_paths(session);
  EACH (const char, path, paths)
    if (!g_hash_table_contains(stamps, path))
      g_hash_table_insert(stamps, g_strdup(path),
                          has_changed_after(path, began) ? g_strdup("") : file_stamp(path));
}

/// A file that has changed since the last call, or null. One that is gone may be about to come
/// back.
static const char *find_change(GHashTable *stamps) {
  const char *changed = NULL;
  GHashTableIter each;
  g_hash_table_iter_init(&each, stamps);
  for (gpointer path = NULL, old = NULL; g_hash_table_iter_next(&each, &path, &old);) {
    g_autofree char *stamp = file_stamp(path);
    if (!*stamp || strcmp(stamp, old) == 0)
      continue;
    changed = path;
    g_hash_table_iter_replace(&each, g_steal_pointer(&stamp));
  }
  return changed;
}

/// Waits until the writing seems to be over. Null on Ctrl-C.
static const char *await_change(GHashTable *stamps) {
  const char *changed = NULL;
  for (int quiet = 0; !changed || quiet < QUIET_POLLS;) {
    if (interrupt_requested())
      return NULL;
    poll(NULL, 0, POLL_MILLISECONDS);
    const char *now = find_change(stamps);
    quiet = now ? 0 : MIN(quiet + 1, QUIET_POLLS);
    changed = now ?: changed;
  }
  return changed;
}

static bool run_and_show(Shell *shell, const char *line) {
  g_autoptr(GError) failure = NULL;
  output_begin_command(line);
  redirect_run_line(shell, line, NULL, &failure);
  return loop_conclude(shell, line, NULL, &failure) == LOOP_OK;
}

static bool watch(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *line = json_get_string(arguments, "command") ?: "run";
  const Command *command = command_find(syntax_command_name(line));
  if (!command || command->traits & NEEDS_USER)
    return fail(error, FAILURE_USAGE, "watch needs a command that can run by itself, not '%.40s'",
                line);
  if (output_format() == OUTPUT_MCP)
    return fail(error, FAILURE_USAGE, "watch never ends by itself, so it needs a user");
  g_autoptr(GHashTable) stamps = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
  follow_inputs(session, stamps, time_of_day());
  if (!g_hash_table_size(stamps))
    return fail(error, FAILURE_USAGE,
                "this session has read no file, so there is nothing to watch");
  output_confirm("watching %u file%s; Ctrl-C ends it", g_hash_table_size(stamps),
                 PLURAL(g_hash_table_size(stamps)));
  bool paged = session->settings.pager;
  session->settings.pager = false;
  shell->at_last_command = false;
  for (const char *changed = ""; changed && !shell->quitting; changed = await_change(stamps)) {
    if (*changed)
      output_message("note", "%s has changed", changed);
    struct timespec began = time_of_day();
    if (run_and_show(shell, "reload"))
      run_and_show(shell, line);
    follow_inputs(session, stamps, began);
  }
  session->settings.pager = paged;
  interrupt_clear();
  return true;
}

const Command watch_commands[] = {
    {
        .syntax.name = "watch",
        .syntax.summary = "Reload and run a command whenever a file of the session changes",
        .syntax.details =
            "It starts by running the command once. A failure does not end it; Ctrl-C does.",
        .syntax.example = "watch check",
        .syntax.params = {{.key = "command",
                           .kind = PARAM_SHELL,
                           .label = "COMMAND",
                           .help = "A command of mlirsh; `run` is the default",
                           .optional = true}},
        .traits = NEEDS_MODULE | NEEDS_USER | READS_ANEW,
        .run = watch,
    },
    {0},
};
