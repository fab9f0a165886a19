// Searching the options of a step for the best result.
#include <math.h>

#include "lib/exec/bench.h"
#include "lib/session/steps.h"
#include "lib/sweep/sweep.h"
#include "repl/commands/commands.h"
#include "repl/view/views.h"

static const char *const state_names[] = {[VARIANT_UNTRIED] = "untried",
                                          [VARIANT_RANKED] = "ranked",
                                          [VARIANT_DROPPED] = "dropped",
                                          [VARIANT_FAILED] = "failed",
                                          [VARIANT_DIFFERS] = "differs"};
/// Each variant is timed in one process, and two of one program can differ by this much.
static const double PROCESS_NOISE = 1.1;

static void show_score(const Variant *variant, const Variant *best, double worst, json_t *row) {
  g_autofree char *bar = timing_bar(variant->score, worst);
  if (variant->timing.samples)
    output_printf(STYLE_PLAIN, "%11s  ", figure_seconds(variant->score).text);
  else
    output_printf(STYLE_PLAIN, "%7.0f ops  ", variant->score);
  output_printf(STYLE_VALUE, "%s", bar);
  if (variant == best)
    output_printf(STYLE_GOOD, "best");
  if (variant->timing.samples) {
    bool overlap = variant != best && (variant->score <= PROCESS_NOISE * best->score ||
                                       bench_within_noise(&variant->timing, &best->timing));
    if (variant != best)
      output_printf(STYLE_FAINT, "%.2fx slower%s%s", variant->score / best->score,
                    overlap ? ", within the noise" : "",
                    variant->state == VARIANT_DROPPED ? ", dropped early" : "");
    json_object_update_new(row, bench_timing_json(&variant->timing));
    json_object_set_new(row, "within_noise", json_boolean(overlap));
  } else {
    json_object_set_new(row, "ops", json_integer((json_int_t)variant->score));
  }
  output_printf(STYLE_FAINT, "%s\n", variant->is_compared ? "" : " (results not compared)");
}

static void show_variants(const GPtrArray *variants) {
  int width = 0;
  double worst = 0;
  EACH (const Variant, variant, variants) {
    width = MAX(width, (int)strlen(variant->label));
    worst = isfinite(variant->score) ? variant->score : worst;
  }
  json_t *rows = json_array();
  EACH (const Variant, variant, variants) {
    json_t *row = json_pack("{so ss sb}", "options", json_text(variant->label), "state",
                            state_names[variant->state], "compared", variant->is_compared);
    json_array_append_new(rows, row);
    output_printf(STYLE_STRONG, "%-*s ", width, variant->label);
    if (isfinite(variant->score)) {
      show_score(variant, variants->pdata[0], worst, row);
    } else if (variant->reason) {
      output_printf(STYLE_ERROR, "%11s  %s\n", state_names[variant->state], variant->reason);
      json_object_set_new(row, "reason", json_text(variant->reason));
    } else {
      output_printf(STYLE_FAINT, "%11s\n", state_names[variant->state]);
    }
  }
  output_result("variants", rows);
}

static bool sweep(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  g_autofree const char **choices = json_to_strings(json_object_get(arguments, "choices"));
  g_autofree const char **literals = json_to_strings(json_object_get(arguments, "arguments"));
  const char *by = json_get_string(arguments, "by") ?: "time";
  g_autofree char *glob = strcmp(by, "time") == 0 ? NULL : op_glob(by);
  if (!glob && !backend_require(plan_backend(session->plan), CAN_EXECUTE, "sweep by time", error))
    return false;
  if (glob && !session_accepts_any_dialect(session) && !catalog_may_match_op(glob))
    return fail(error, FAILURE_USAGE, "--by takes time or ops, and no op matches '%s'", glob);
  SweepOrder order = {
      json_get_int(arguments, "step"), {json_get_string(arguments, "function"), literals}, glob};
  g_autoptr(GPtrArray) variants = sweep_variants(session->plan, order.step, choices, error);
  if (!variants)
    return false;
  bool ok = sweep_run(session->engine, &order, variants, error);
  const Variant *best = variants->pdata[0];
  if (ok || isfinite(best->score))
    show_variants(variants);
  if (!isfinite(best->score))
    return ok ? fail(error, FAILURE_CHECK, "no variant works, so the step stays as it was") : false;
  session_commit(session, best->plan);
  const char *kept = plan_step(best->plan, order.step)->text;
  output_printf(STYLE_PLAIN, "step %d is now %s; `undo` takes it back\n", order.step, kept);
  output_result("kept", json_text(kept));
  return ok;
}

const Command sweep_commands[] = {
    {
        .syntax.name = "sweep",
        .syntax.summary = "Try each combination of a step's options, and keep the best",
        .syntax.details =
            "It ranks the results of the whole pipeline by run time at -O3, or by the fewest ops "
            "that "
            "match. A variant that fails, or computes something else than the IR before the step, "
            "is "
            "listed and never wins. Ctrl-C keeps the best so far, and `undo` takes it back.",
        .syntax.example = "sweep 2 top-down=true,false @matmul",
        .syntax.params = {{.key = "step",
                           .kind = PARAM_OLD_STEP,
                           .label = "N",
                           .help = "The step whose options vary"},
                          {.key = "choices",
                           .kind = PARAM_WORD,
                           .label = "NAME=A,B",
                           .help = "An option's values; one that holds commas is in braces",
                           .repeated = true},
                          FUNCTION_PARAM,
                          {.key = "by",
                           .kind = PARAM_OP,
                           .label = "time|OP-GLOB",
                           .help = "What to rank by; time by default",
                           .flag = "--by"},
                          LITERALS_PARAM},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS,
        .run = sweep,
        .abilities = CAN_RUN_PASSES,
    },
    {0},
};
