// Commands that go back and forth between plans.
#include "lib/session/parse.h"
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

/// A place that is no step of a pipeline becomes a module of its own.
static Plan *plan_up_to(Session *session, Place place, GError **error) {
  if (place.mark)
    return plan_ref(place.plan);
  g_autoptr(Plan) start = plan_truncate(place.plan, place.step);
  if (!place.rewrite && source_takes_pipeline(start->source))
    return g_steal_pointer(&start);
  g_autoptr(GBytes) text =
      place_print_module(session, place, &(PrintRequest){{.debug_info = true}}, error);
  g_autoptr(Plan) plan =
      text ? place_go_on_from(session, (Place){start, place.step}, span_of_bytes(text)) : NULL;
  return plan && session_parse(session, plan, error) ? g_steal_pointer(&plan) : NULL;
}

static bool go_to(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *name = json_get_string(arguments, "name");
  Place place = {g_tree_lookup(session->marks, name), .mark = name};
  g_autoptr(Plan) plan = place.plan || place_parse(session, name, &place, error)
                             ? plan_up_to(session, place, error)
                             : NULL;
  if (!plan)
    return false;
  session_commit(session, plan);
  return arrived(shell, "now at");
}

const Command history_commands[] = {
    {
        .syntax.name = "undo",
        .syntax.summary = "Take back the last change to the module or pipeline",
        .syntax.details =
            "That includes load, edit, goto and reduce. Settings and definitions are not undone.",
        .syntax.example = "undo",
        .run = undo,
    },
    {
        .syntax.name = "redo",
        .syntax.summary = "Repeat what undo took back",
        .syntax.example = "redo",
        .run = redo,
    },
    {
        .syntax.name = "mark",
        .syntax.summary = "Name the present module and pipeline, or list the names",
        .syntax.example = "mark tiled",
        .syntax.params = {{.key = "name",
                           .kind = PARAM_MARK,
                           .label = "NAME",
                           .help = "The name",
                           .optional = true}},
        .run = mark,
    },
    {
        .syntax.name = "goto",
        .syntax.summary = "Return to a mark, or go on from a step",
        .syntax.details = "The later steps are dropped, and `undo` brings them back. In a log or a "
                          "recording, the module at that step becomes a live one.",
        .syntax.example = "goto tiled",
        .syntax.params = {{.key = "name",
                           .kind = PARAM_PLACE,
                           .label = "NAME|N",
                           .help = "A mark, a step number or N.K"}},
        .run = go_to,
    },
    {0},
};
