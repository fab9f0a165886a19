// Commands that edit the pipeline.
#include "lib/session/steps.h"
#include "lib/diff/elided.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/resolve.h"
#include "lib/session/place.h"
#include "lib/session/place_diff.h"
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
  int count = plan_length(shell->session.plan);
  g_autofree char *steps = steps_print(shell->session.plan->steps, NULL);
  g_autofree char *brief = text_abridge(steps);
  if (count)
    output_confirm("removed %d step%s, which `undo` brings back: %s", count, PLURAL(count), brief);
  else
    output_confirm("there are no steps to remove");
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

static bool note_if_unregistered(const Step *pass, void *name) {
  if (catalog_find(pass->name))
    return false;
  *(const char **)name = pass->name;
  return true;
}

/// A pipeline's C++ can also add a pass that is not registered, and that no step can name.
static void explain_unregistered(Session *session, const Step *step, GError **error) {
  g_autoptr(GPtrArray) one = steps_of(step);
  g_autoptr(GError) failure = NULL;
  g_autoptr(GBytes) dump = session_dump_steps(session, session->plan->anchor, one, &failure);
  g_autofree char *text = span_copy(span_lines(span_of_bytes(dump), 2, G_MAXINT));
  g_autoptr(GPtrArray) passes = steps_parse(text, session->plan->anchor, NULL) ?: steps_new();
  const char *name = NULL;
  EACH (const Step, pass, passes)
    if (!name)
      step_any_pass(pass, note_if_unregistered, (void *)&name);
  if (name) {
    g_clear_error(error);
    fail(error, FAILURE_UNSUPPORTED,
         "%s cannot be expanded: its pass %s is not registered, so no step can name it", step->name,
         name);
  } else {
    g_prefix_error(
        error, "%s cannot be expanded, since MLIR's print of it does not read back: ", step->name);
  }
  failure_advise(error, "`dump` lists its passes, and `ir-printing after` shows the IR after each");
}

static bool expand(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int number = json_get_int(arguments, "step");
  g_autoptr(GPtrArray) steps = session_expand_step(session, session->plan, number, error);
  const Step *step = plan_step(session->plan, number);
  const PassEntry *entry = catalog_find(step->name);
  if (!steps && entry && entry->is_pipeline && failure_kind(*error) == FAILURE_USAGE)
    explain_unregistered(session, step, error);
  return steps && (pass_is_defined(entry) || check_same_result(session, number, steps, error)) &&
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

#define OLD_STEP(name, letter, text)                                                               \
  {.key = (name), .kind = PARAM_OLD_STEP, .label = (letter), .help = (text)}

const Command step_commands[] = {
    {
        .syntax.name = "add",
        .syntax.summary = "Append passes to the pipeline",
        .syntax.details = "It takes `cse,canonicalize{top-down=false}`, `func.func(cse)`, "
                          "`builtin.module(...)`, flags "
                          "such as `-cse --affine-loop-tile=\"tile-size=4\"`, or a whole pasted "
                          "mlir-opt command. A "
                          "pass that needs nesting gets it. Each pass is one step; so is a "
                          "registered pipeline, and so "
                          "is `any(...)`.",
        .syntax.example = "add canonicalize,func.func(affine-loop-tile{tile-size=4})",
        .syntax.params = {PIPELINE_PARAM},
        .run = add,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "insert",
        .syntax.summary = "Insert passes so that the first becomes step N",
        .syntax.example = "insert 1 cse",
        .syntax.params = {{.key = "step",
                           .kind = PARAM_NEW_STEP,
                           .label = "N",
                           .help = "The number of the first new step"},
                          PIPELINE_PARAM},
        .run = insert,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "replace",
        .syntax.summary = "Put passes in the place of a step",
        .syntax.example = "replace 1 cse",
        .syntax.params = {OLD_STEP("step", "N", "The step to replace"), PIPELINE_PARAM},
        .run = replace,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "remove",
        .syntax.summary = "Remove a step",
        .syntax.example = "remove 2",
        .syntax.params = {{.key = "step",
                           .kind = PARAM_OLD_STEP,
                           .label = "N",
                           .help = "The step; the last is the default",
                           .optional = true}},
        .run = remove_step,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "move",
        .syntax.summary = "Move step N so that it becomes step M",
        .syntax.example = "move 2 1",
        .syntax.params = {OLD_STEP("from", "N", "The step to move"),
                          OLD_STEP("to", "M", "Its new number")},
        .run = move,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "clear",
        .syntax.summary = "Remove every step",
        .syntax.example = "clear",
        .run = clear,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "option",
        .syntax.summary = "Change an option of a step",
        .syntax.details = "NAME= with no value goes back to the default.",
        .syntax.example = "option 2 tile-size=8",
        .syntax.params = {OLD_STEP("step", "N", "The step"),
                          {.key = "option",
                           .kind = PARAM_OPTION,
                           .label = "NAME=VALUE",
                           .help = "The option and its value"}},
        .run = option,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "expand",
        .syntax.summary = "Replace a registered or defined pipeline by its passes",
        .syntax.details = "It refuses if the separate passes would give different IR.",
        .syntax.example = "expand 3",
        .syntax.params = {OLD_STEP("step", "N", "The step")},
        .run = expand,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "anchor",
        .syntax.summary = "Show or set the op that the pipeline is rooted on",
        .syntax.details = "It is builtin.module at first, and `any` is allowed. With another op "
                          "the file must hold "
                          "just one such op, as with mlir-opt --no-implicit-module.",
        .syntax.example = "anchor func.func",
        .syntax.params = {{.key = "op",
                           .kind = PARAM_ANCHOR,
                           .label = "OP",
                           .help = "The root op",
                           .optional = true}},
        .run = anchor,
        .abilities = CAN_RUN_PASSES,
    },
    {0},
};
