// Commands that edit the pipeline.
#include "lib/session/steps.h"
#include "lib/irtext/elided.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/resolve.h"
#include "lib/session/compare.h"
#include "lib/session/place.h"
#include "lib/support/interrupt.h"
#include "repl/commands/commands.h"

void confirm_plan(const Shell *shell, const char *verb) {
  const Plan *plan = shell->session.plan;
  int count = plan_length(plan);
  output_confirm("%s: %s, %d step%s", verb, plan->source ? plan->source->name : "no module", count,
                 PLURAL(count));
}

bool commit_plan(Shell *shell, Plan *plan, GError **error) {
  g_autoptr(Plan) owned = plan;
  if (plan_length(owned) > STEP_LIMIT)
    return fail(error, FAILURE_USAGE, "a pipeline is limited to %d steps", STEP_LIMIT);
  session_commit(&shell->session, owned);
  output_result("steps", json_integer(plan_length(owned)));
  return true;
}

static bool put_steps(Shell *shell, const Plan *plan, int first, int removed,
                      const GPtrArray *steps, GError **error) {
  if (!commit_plan(shell, plan_splice(plan, first, removed, steps), error))
    return false;
  json_t *added = json_array();
  EACH (const Step, step, steps) {
    json_array_append_new(added, json_pack("{si ss}", "step", first, "text", step->text));
    output_confirm("%3d  %s", first++, step->text);
  }
  output_result("added", added);
  return true;
}

static bool put_text(Shell *shell, int first, int removed, const json_t *arguments,
                     GError **error) {
  g_autoptr(Plan) plan = plan_ref(shell->session.plan);
  g_autoptr(GPtrArray) steps =
      session_read_addition(&shell->session, json_get_string(arguments, "pipeline"), &plan, error);
  return steps && put_steps(shell, plan, first, removed, steps, error);
}

static bool add(Shell *shell, json_t *arguments, GError **error) {
  return put_text(shell, plan_length(shell->session.plan) + 1, 0, arguments, error);
}

static bool insert(Shell *shell, json_t *arguments, GError **error) {
  return put_text(shell, json_get_int(arguments, "step"), 0, arguments, error);
}

static bool replace(Shell *shell, json_t *arguments, GError **error) {
  return put_text(shell, json_get_int(arguments, "step"), 1, arguments, error);
}

static bool remove_step(Shell *shell, json_t *arguments, GError **error) {
  int number = json_get_int(arguments, "step");
  output_confirm("removed step %d, %s", number, plan_step(shell->session.plan, number)->text);
  return commit_plan(shell, plan_splice(shell->session.plan, number, 1, NULL), error);
}

static bool move(Shell *shell, json_t *arguments, GError **error) {
  const Plan *plan = shell->session.plan;
  int from = json_get_int(arguments, "from"), to = json_get_int(arguments, "to");
  g_autoptr(GPtrArray) moved = steps_of(plan_step(plan, from));
  g_autoptr(Plan) without = plan_splice(plan, from, 1, NULL);
  output_confirm("%3d  %s", to, plan_step(plan, from)->text);
  return commit_plan(shell, plan_splice(without, to, 0, moved), error);
}

static bool clear(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error) {
  return commit_plan(shell, plan_truncate(shell->session.plan, 0), error);
}

static bool option(Shell *shell, json_t *arguments, GError **error) {
  const Plan *plan = shell->session.plan;
  int number = json_get_int(arguments, "step");
  g_autoptr(Step) step = step_ref(plan_step(plan, number));
  bool lone_member = step->group && step->group->len == 1;
  g_autoptr(Step) pass = step_ref(lone_member ? step->group->pdata[0] : step);
  if (pass->group)
    return fail(error, FAILURE_USAGE, "step %d holds several passes; use replace %d", number,
                number);
  Span rest = span_of(json_get_string(arguments, "option")), name, value;
  while (options_next(&rest, &name, &value)) {
    g_autofree char *key = span_copy(name);
    g_autofree char *text = value.data == span_end(name) ? g_strdup("true") : span_copy(value);
    g_autoptr(Step) old = pass;
    pass = step_with_option(old, key, text);
  }
  g_autoptr(GPtrArray) members = steps_of(pass);
  g_autoptr(Step) changed = lone_member
                                ? step_new((const char *const *)step->nest, ANY_OP, NULL, members)
                                : step_ref(pass);
  g_autofree char *text = step_text_to_add(changed, plan->anchor);
  g_autoptr(GPtrArray) steps = session_read_steps(&shell->session, text, plan->anchor, error);
  return steps && put_steps(shell, shell->session.plan, number, 1, steps, error);
}

/// A pipeline's C++ can configure passes in ways that no option spells, so the result is compared.
static bool check_same_result(Session *session, int number, const GPtrArray *steps,
                              GError **error) {
  const Plan *plan = session->plan;
  g_autoptr(Plan) expanded = plan_splice(plan, number, 1, steps);

  g_autoptr(GError) failure = NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "comparing the expansion", 0);
  bool before = plan->source && engine_reach(session->engine, plan, number, &failure);
  Place places[] = {{plan, number}, {expanded, number + (int)steps->len - 1}};
  PrintRequest request = {{.elide_elements = {true, LONG_CONSTANT}}};
  g_auto(Comparison) results = {0};
  bool same = before && session_compare(session, places, &request, true, &results, &failure) &&
              !results.diff->added && !results.diff->removed;
  if (!interrupt_check(error))
    return false;
  if (!before)
    session_warn(session, "there is no result to compare the expansion with; a pipeline can "
                          "configure its passes in ways that their options do not show");
  return !before || same ||
         fail(error, FAILURE_UNSUPPORTED,
              "%s cannot be expanded: it configures its passes in ways that their options do not "
              "show, and the IR would differ",
              plan_step(plan, number)->name);
}

static bool expand(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int number = json_get_int(arguments, "step");
  g_autoptr(GPtrArray) steps = session_expand_step(session, session->plan, number, error);
  return steps &&
         (pass_is_defined(catalog_find(plan_step(session->plan, number)->name)) ||
          check_same_result(session, number, steps, error)) &&
         put_steps(shell, shell->session.plan, number, 1, steps, error);
}

static bool anchor(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *op = json_get_string(arguments, "op");
  output_result("anchor", json_text(op ?: session->plan->anchor));
  if (!op) {
    output_printf(STYLE_PLAIN, "%s\n", session->plan->anchor);
    return true;
  }
  if (!resolve_anchor(op, op, 0, session_accepts_any_dialect(session), error))
    return false;
  // Steps that were nested on the new root now stand directly under it.
  g_autoptr(GPtrArray) lifted = steps_new();
  EACH (const Step, step, session->plan->steps) {
    bool lifts = g_strcmp0(step->nest[0], op) == 0 && strcmp(op, MODULE_OP) != 0;
    g_ptr_array_add(lifted, step_nested(step, NULL, (const char *const *)step->nest + lifts));
  }
  g_autofree char *text = steps_print(lifted, op);
  g_autoptr(GPtrArray) steps = session_read_steps(session, text, op, error);
  return steps && commit_plan(shell, plan_new(session->plan->source, op, steps), error);
}

#define OLD_STEP(key, label, help) {key, PARAM_OLD_STEP, label, help}

const Command step_commands[] = {
    {{"add",
      "Append passes to the pipeline",
      "It takes `cse,canonicalize{top-down=false}`, `func.func(cse)`, `builtin.module(...)`, flags "
      "such as `-cse --affine-loop-tile=\"tile-size=4\"`, or a whole pasted mlir-opt command. A "
      "pass that needs nesting gets it. Each pass is one step; so is a registered pipeline, and so "
      "is `any(...)`.",
      "add canonicalize,func.func(affine-loop-tile{tile-size=4})",
      {PIPELINE_PARAM}},
     0,
     add,
     CAN_RUN_PASSES},
    {{"insert",
      "Insert passes so that the first becomes step N",
      NULL,
      "insert 1 cse",
      {{"step", PARAM_NEW_STEP, "N", "The number of the first new step"}, PIPELINE_PARAM}},
     0,
     insert,
     CAN_RUN_PASSES},
    {{"replace",
      "Put passes in the place of a step",
      NULL,
      "replace 1 cse",
      {OLD_STEP("step", "N", "The step to replace"), PIPELINE_PARAM}},
     0,
     replace,
     CAN_RUN_PASSES},
    {{"remove",
      "Remove a step",
      NULL,
      "remove 2",
      {{"step", PARAM_OLD_STEP, "N", "The step; the last is the default", .optional = true}}},
     0,
     remove_step,
     CAN_RUN_PASSES},
    {{"move",
      "Move step N so that it becomes step M",
      NULL,
      "move 2 1",
      {OLD_STEP("from", "N", "The step to move"), OLD_STEP("to", "M", "Its new number")}},
     0,
     move,
     CAN_RUN_PASSES},
    {{"clear", "Remove every step", NULL, "clear"}, 0, clear, CAN_RUN_PASSES},
    {{"option",
      "Change an option of a step",
      "NAME= with no value goes back to the default.",
      "option 2 tile-size=8",
      {OLD_STEP("step", "N", "The step"),
       {"option", PARAM_OPTION, "NAME=VALUE", "The option and its value"}}},
     0,
     option,
     CAN_RUN_PASSES},
    {{"expand",
      "Replace a registered or defined pipeline by its passes",
      "It refuses if the separate passes would give different IR.",
      "expand 3",
      {OLD_STEP("step", "N", "The step")}},
     0,
     expand,
     CAN_RUN_PASSES},
    {{"anchor",
      "Show or set the op that the pipeline is rooted on",
      "It is builtin.module at first, and `any` is allowed. With another op the file must hold "
      "just one such op, as with mlir-opt --no-implicit-module.",
      "anchor func.func",
      {{"op", PARAM_ANCHOR, "OP", "The root op", .optional = true}}},
     0,
     anchor,
     CAN_RUN_PASSES},
    {0},
};
