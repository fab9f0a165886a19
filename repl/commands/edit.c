// Changing the IR by hand in the middle of a pipeline.
#include "repl/commands/commands.h"

#include <glib/gstdio.h>

#include "lib/session/load.h"
#include "lib/support/file.h"
#include "lib/support/program.h"

/// Gives what the editor makes of `text`.
static GBytes *run_editor(const Shell *shell, Span text, GError **error) {
  g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "mlirsh-XXXXXX", NULL);
  if (!g_mkdtemp(folder) && !fail_errno(error, "make a folder in %s", g_get_tmp_dir()))
    return NULL;
  g_autofree char *path = g_build_filename(folder, "edit.mlir", NULL);
  const char *editor = "vi";
  EACH_STRING (variable, STRINGS("VISUAL", "EDITOR"))
    editor = *(g_getenv(variable) ?: "") ? g_getenv(variable) : editor;
  g_autofree char *command = g_strconcat(editor, " \"$1\"", NULL);
  GBytes *edited = file_write(path, text, error) &&
                           run_in_foreground(shell, STRINGS("/bin/sh", "-c", command, "sh", path),
                                             "the editor", error)
                       ? file_read(path, error)
                       : NULL;
  // Editors leave backups beside the file.
  g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
  for (const char *name = NULL; listing && (name = g_dir_read_name(listing));) {
    g_autofree char *leftover = g_build_filename(folder, name, NULL);
    g_unlink(leftover);
  }
  g_rmdir(folder);
  return edited;
}

/// The text also goes to disk, where it outlasts the shell.
static void keep_rejected(Session *session, const Plan *plan, GError **error) {
  plan_replace(&session->rejected_edit, plan_ref(plan));
  g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "mlirsh", NULL);
  g_autofree char *path = g_build_filename(folder, "rejected-edit.mlir", NULL);
  bool saved = g_mkdir_with_parents(folder, 0700) == 0 &&
               file_write(path, span_of_bytes(plan->source->bytes), NULL);
  failure_advise(error,
                 "the edit is kept%s%s: `edit` opens it again, and `edit --discard` starts over",
                 saved ? " in " : "", saved ? path : "");
}

static bool edit(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int step = json_get_int(arguments, "step");
  if (json_get_bool(arguments, "discard"))
    plan_replace(&session->rejected_edit, NULL);
  const Plan *kept = session->rejected_edit;
  g_autoptr(json_t) style = session_style(session, false, false);
  json_object_del(style, "local-scope"); // It would leave the resources out.
  g_autoptr(GBytes) before = kept ? g_bytes_ref(kept->source->bytes)
                                  : session_print(session, session->plan, step, style, error);
  g_autoptr(GBytes) after = before ? run_editor(shell, span_of_bytes(before), error) : NULL;
  if (!after)
    return false;
  if (!kept && g_bytes_equal(before, after)) {
    output_message("note", "the text is as it was, so nothing has changed");
    return true;
  }
  g_autoptr(Source) source = source_derive(session->plan->source, "<edit>", span_of_bytes(after));
  g_autoptr(Plan) later = kept ? plan_ref(kept) : plan_splice(session->plan, 1, step, NULL);
  g_autoptr(Plan) plan = plan_new(source, later->anchor, later->steps);
  if (!session_parse(session, plan, error)) {
    keep_rejected(session, plan, error);
    return false;
  }
  plan_replace(&session->rejected_edit, NULL);
  session_commit(session, plan);
  confirm_plan(shell, "edited");
  return true;
}

const Command edit_commands[] = {
    {{"edit",
      "Change the IR at a step in $EDITOR, and go on from there",
      "The result becomes the source, followed by the later steps. An edit that does not parse is "
      "kept, and the next `edit` opens it again.",
      "edit 2",
      {STEP_PARAM, {"discard", PARAM_FLAG, NULL, "Drop a kept edit and start over", "--discard"}}},
     NEEDS_MODULE | RUNS_PROGRAMS | NEEDS_USER,
     edit},
    {0},
};
