// Running a command again whenever a file changes. Files are polled by their stamps, which also
// works on network folders, and for editors that save by renaming.
#include <poll.h>

#include "lib/session/files.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "repl/commands/commands.h"
#include "repl/dispatch/loop.h"
#include "repl/dispatch/redirect.h"

enum { POLL_MILLISECONDS = 50, QUIET_POLLS = 2 };

/// Starts to follow the inputs that are new.
static void follow_inputs(Session *session, GHashTable *stamps) {
  g_autoptr(GPtrArray) paths = session_input_paths(session);
  EACH (const char, path, paths)
    if (!g_hash_table_contains(stamps, path))
      g_hash_table_insert(stamps, g_strdup(path), file_stamp(path));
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
  output_begin_command();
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
  follow_inputs(session, stamps);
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
    if (run_and_show(shell, "reload"))
      run_and_show(shell, line);
    follow_inputs(session, stamps);
  }
  session->settings.pager = paged;
  interrupt_clear();
  return true;
}

const Command watch_commands[] = {
    {{"watch",
      "Reload and run a command whenever a file of the session changes",
      "It starts by running the command once. A failure does not end it; Ctrl-C does.",
      "watch check",
      {{"command", PARAM_SHELL, "COMMAND", "A command of mlirsh; `run` is the default",
        .optional = true}}},
     NEEDS_MODULE | NEEDS_USER | READS_ANEW,
     watch},
    {0},
};
