// Commands that go back and forth between plans.
#include "repl/commands/commands.h"

static bool arrived(const Shell *shell, const char *verb) {
  confirm_plan(shell, verb);
  output_result("steps", json_integer(plan_length(shell->session.plan)));
  return true;
}

static bool undo(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error) {
  return session_undo(&shell->session, error) && arrived(shell, "undone");
}

static bool redo(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error) {
  return session_redo(&shell->session, error) && arrived(shell, "redone");
}

static bool mark(Shell *shell, json_t *arguments, GError **error) {
  const char *name = json_get_string(arguments, "name");
  if (name)
    return session_mark(&shell->session, name, error) && arrived(shell, "marked");
  g_autoptr(GPtrArray) names = session_mark_names(&shell->session);
  json_t *marks = json_array();
  EACH (const char, each, names) {
    const Plan *plan = session_find_mark(&shell->session, each, NULL);
    const char *source = plan->source ? plan->source->name : "no module";
    output_printf(STYLE_STRONG, "%-12s", each);
    output_printf(STYLE_PLAIN, " %s, %d step%s\n", source, plan_length(plan),
                  PLURAL(plan_length(plan)));
    json_array_append_new(marks, json_pack("{ss so si}", "name", each, "source", json_text(source),
                                           "steps", plan_length(plan)));
  }
  output_result("marks", marks);
  return true;
}

static bool go_to(Shell *shell, json_t *arguments, GError **error) {
  const Plan *plan = session_find_mark(&shell->session, json_get_string(arguments, "name"), error);
  if (!plan)
    return false;
  session_commit(&shell->session, plan);
  return arrived(shell, "now at");
}

const Command history_commands[] = {
    {{"undo", "Take back the last change to the module or pipeline",
      "That includes load, edit, goto and reduce. Settings and definitions are not undone.",
      "undo"},
     0,
     undo},
    {{"redo", "Repeat what undo took back", NULL, "redo"}, 0, redo},
    {{"mark",
      "Name the present module and pipeline, or list the names",
      NULL,
      "mark tiled",
      {{"name", PARAM_MARK, "NAME", "The name", .optional = true}}},
     0,
     mark},
    {{"goto", "Return to a mark", NULL, "goto tiled", {{"name", PARAM_MARK, "NAME", "The mark"}}},
     0,
     go_to},
    {0},
};
