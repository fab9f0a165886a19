// Changing the IR by hand in the middle of a pipeline.
#include <glib/gstdio.h>
#include <unistd.h>

#include "lib/session/define.h"
#include "lib/session/parse.h"
#include "lib/session/place.h"
#include "lib/support/file.h"
#include "lib/support/program.h"
#include "repl/commands/commands.h"

static bool edit_file(const Shell *shell, const char *path, GError **error) {
  const char *editor =
      isatty(STDIN_FILENO) && !shell->stdin_is_script && output_format() == OUTPUT_TEXT ? "vi"
                                                                                        : NULL;
  EACH_STRING (variable, STRINGS("VISUAL", "EDITOR"))
    editor = *(g_getenv(variable) ?: "") ? g_getenv(variable) : editor;
  if (!editor)
    return fail(
        error, FAILURE_USAGE,
        "there is no terminal for an editor to use; set $EDITOR to a program that needs none");
  g_autofree char *command = g_strconcat(editor, " \"$1\"", NULL);
  return run_in_foreground(shell, STRINGS("/bin/sh", "-c", command, "sh", path), "the editor",
                           error);
}

/// Gives what the editor leaves of `text`, even if it then fails.
static GBytes *run_editor(const Shell *shell, Span text, GError **error) {
  g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "mlirsh-XXXXXX", NULL);
  if (!g_mkdtemp(folder)) {
    fail_errno(error, "make a folder in %s", g_get_tmp_dir());
    return NULL;
  }
  g_autofree char *path = g_build_filename(folder, "edit.mlir", NULL);
  GBytes *edited = NULL;
  if (file_write(path, text, error)) {
    bool ok = edit_file(shell, path, error);
    edited = file_read(path, ok ? error : NULL);
  }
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
static void keep_rejected(Session *session, int step, GBytes *text, GError **error) {
  plan_replace(&session->rejected_base, plan_truncate(session->plan, step));
  g_clear_pointer(&session->rejected_text, g_bytes_unref);
  session->rejected_text = g_bytes_ref(text);
  g_autofree char *path = file_in_state_folder("rejected-edit.mlir");
  g_autofree char *folder = g_path_get_dirname(path);
  bool saved =
      g_mkdir_with_parents(folder, 0700) == 0 && file_write(path, span_of_bytes(text), NULL);
  failure_advise(error,
                 "the edit is kept%s%s: `edit` opens it again, and `edit --discard` starts over",
                 saved ? " in " : "", saved ? path : "");
}

/// The step that the rejected edit was made at; -1 if the present plan does not lead to that IR.
static int step_of_rejected(const Session *session) {
  const Plan *base = session->rejected_base;
  return base && plan_common_prefix(base, session->plan) == plan_length(base) ? plan_length(base)
                                                                              : -1;
}

static bool edit_definition(Shell *shell, const char *name, GError **error) {
  Session *session = &shell->session;
  const PassEntry *entry = catalog_find(name);
  if (!pass_is_defined(entry))
    return fail(error, FAILURE_USAGE, "'%.40s' is neither a step nor a pass made with `define`",
                name);
  g_autofree char *path = g_strdup(entry->path);
  if (path) {
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    return edit_file(shell, absolute, error) &&
           session_define_script(session, name, path, NULL, error);
  }
  g_autoptr(GBytes) edited = run_editor(shell, span_of(entry->body), error);
  if (*error)
    return false;
  g_autofree char *text = span_copy(span_of_bytes(edited));
  bool ok = false;
  if (entry->origin == PASS_DEFINED_SCRIPT)
    ok = session_define_script(session, name, NULL, text, error);
  else if (entry->origin == PASS_DEFINED_PROGRAM)
    ok = session_define_program(session, name, g_strstrip(text), error);
  else
    ok = session_define_pipeline(session, name, g_strstrip(text), error);
  if (!ok)
    failure_advise(error, "%s stays as it was; the edited text was:\n%s", name, text);
  return ok;
}

static bool edit(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *name = json_get_string(arguments, "name");
  if (name)
    return edit_definition(shell, name, error);
  int step = json_get_int(arguments, "step");
  if (json_get_bool(arguments, "discard"))
    plan_replace(&session->rejected_base, NULL);
  int kept_step = step_of_rejected(session);
  bool reopens = kept_step >= 0;
  if (reopens && step != kept_step && step != plan_length(session->plan))
    return fail(
        error, FAILURE_USAGE,
        "an edit of step %d is kept: `edit` opens it again, and `edit %d --discard` drops it",
        kept_step, step);
  Place place = reopens ? (Place){session->plan, kept_step} : shell->place;
  PrintRequest request = {session_style(session, false, false)};
  request.style.local_scope = false; // It would leave the resources out.
  g_autoptr(GBytes) before = reopens ? g_bytes_ref(session->rejected_text)
                                     : place_print_module(session, place, &request, error);
  g_autoptr(GBytes) after = before ? run_editor(shell, span_of_bytes(before), error) : NULL;
  if (!after)
    return false;
  g_autoptr(Plan) plan = place_go_on_from(session, place, span_of_bytes(after));
  // A module with no origin, as from a log, is new even if its text is not.
  if (!reopens && (plan->source->origin || *error) && g_bytes_equal(before, after)) {
    if (!*error)
      output_message("note", "the text is as it was, so nothing has changed");
    return !*error;
  }
  if (*error || !session_parse(session, plan, error)) {
    keep_rejected(session, place.step, after, error);
    return false;
  }
  plan_replace(&session->rejected_base, NULL);
  session_commit(session, plan);
  confirm_plan(shell, "edited");
  return true;
}

const Command edit_commands[] = {
    {
        .syntax.name = "edit",
        .syntax.summary = "Change the IR at a step in $EDITOR, and go on from there",
        .syntax.details = "The result becomes the source, followed by the later steps. An edit "
                          "that does not parse, or "
                          "whose editor fails, is kept, and the next `edit` opens it again. In a "
                          "log, the whole module "
                          "as of that step becomes a live one, with no steps. `edit NAME` opens a "
                          "definition, or its "
                          "file.",
        .syntax.example = "edit 2",
        .syntax.params = {STEP_PARAM,
                          {.key = "name",
                           .kind = PARAM_PASS,
                           .label = "NAME",
                           .help = "A defined pass to edit instead",
                           .optional = true},
                          {.key = "discard",
                           .kind = PARAM_FLAG,
                           .help = "Drop a kept edit and start over",
                           .flag = "--discard"}},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS | NEEDS_USER,
        .run = edit,
    },
    {0},
};
