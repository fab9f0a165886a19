// Commands that set two states of the IR side by side: apply, diff and stats.
#include "lib/session/place_diff.h"
#include "lib/session/steps.h"
#include "repl/commands/commands.h"
#include "repl/view/views.h"

static bool show_diff(Shell *shell, const Place places[2], const json_t *arguments,
                      GError **error) {
  PrintRequest request = {session_style(&shell->session, true, output_is_terminal()),
                          json_get_string(arguments, "symbol")};
  g_auto(Comparison) comparison = {0};
  if (!session_compare_hunks(&shell->session, places, &request, json_get_bool(arguments, "exact"),
                             &comparison, error))
    return false;
  const Diff *diff = comparison.diff;
  g_autofree char *before = place_label(places[0]);
  g_autofree char *after = place_label(places[1]);
  for (int i = 0; i < 2; i++)
    if (places[i].rewrite)
      place_warn_if_invalid(&shell->session, places[i]);
  output_result("removed", json_integer(diff->removed));
  output_result("added", json_integer(diff->added));
  if (comparison.hidden) {
    output_result("hidden",
                  json_string(comparison.hidden == HIDDEN_LOCATIONS ? "locations" : "generic"));
    output_message("note", "%s", comparison_note(&comparison));
  } else if (!diff->removed && !diff->added) {
    output_message("note", "no change from %s to %s", before, after);
  }
  if (!diff->removed && !diff->added)
    return true;
  output_printf(STYLE_STRONG, "--- %s\n", before);
  output_printf(STYLE_STRONG, "+++ %s\n", after);
  (json_get_bool(arguments, "side") ? diff_show_side_by_side : diff_show_unified)(diff);
  return true;
}

static bool apply(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int before = plan_length(session->plan);
  g_autoptr(GPtrArray) steps = session_read_steps(session, json_get_string(arguments, "pipeline"),
                                                  session->plan->anchor, error);
  if (!steps)
    return false;
  const Plan *plan = shell->subject = plan_splice(session->plan, before + 1, 0, steps);
  return engine_reach(session->engine, plan, plan_length(plan), error) &&
         show_diff(shell, (Place[]){{plan, before}, {plan, plan_length(plan)}}, arguments, error) &&
         commit_plan(shell, plan_ref(plan), error);
}

/// Fills both places if two are given, and otherwise only the second.
static bool read_places(Shell *shell, const json_t *arguments, Place places[2], GError **error) {
  Session *session = &shell->session;
  const char *a = json_get_string(arguments, "a"), *b = json_get_string(arguments, "b");
  places[0] = (Place){0};
  places[1] = (Place){session->plan, plan_length(session->plan), NULL};
  if ((a && !place_parse(session, a, &places[!b], error)) ||
      (b && !place_parse(session, b, &places[1], error)))
    return false;
  // If a step fails, the failure has to be put down to the right plan.
  for (int i = 0; i < 2; i++)
    if (places[i].mark && !json_get_bool(arguments, "steps") &&
        !place_reach(session, places[i], error)) {
      shell->subject = plan_ref(places[i].plan);
      return false;
    }
  return true;
}

static bool diff(Shell *shell, json_t *arguments, GError **error) {
  Place places[2];
  if (!read_places(shell, arguments, places, error))
    return false;
  const Plan *plan = shell->session.plan;
  bool by_steps = json_get_bool(arguments, "steps"), differs = true;
  if (!places[0].plan && places[1].mark) {
    places[0] = places[1];
    places[1] = (Place){plan, plan_length(plan), NULL};
  } else if (!places[0].plan && by_steps) {
    return fail(error, FAILURE_USAGE, "--steps compares two marks, or one with the present steps");
  } else if (!places[0].plan) {
    int k = places[1].rewrite ? places[1].rewrite->number : 0;
    if (!place_around(&shell->session, plan, places[1].step, k, places, error))
      return false;
  }
  if (places[0].step < 0)
    return fail(error, FAILURE_USAGE,
                "step 0 is the source, which no step has changed; add a step, or name two");
  if (by_steps && !diff_steps(&shell->session, places, &differs, error))
    return false;
  return !differs || show_diff(shell, places, arguments, error);
}

/// With no `before`, the count alone.
static void show_figures(Style style, const char *indent, const char *name, const int *before,
                         int after) {
  output_printf(style, "%s%-*s", indent, 40 - (int)strlen(indent), name);
  if (!before) {
    output_printf(style, " %7d\n", after);
    return;
  }
  output_printf(style, " %7d -> %7d", *before, after);
  output_printf(after < *before ? STYLE_REMOVED : STYLE_ADDED, "  %+d\n", after - *before);
}

static void show_count(Style style, const char *indent, const char *name, const json_t *before,
                       const json_t *after) {
  int old = json_get_int(before, name);
  show_figures(style, indent, name, before ? &old : NULL, json_get_int(after, name));
}

static void show_counts(const json_t *before, json_t *after, json_t *shown) {
  g_autoptr(json_t) dialects_before = before ? counts_by_dialect(before) : NULL;
  g_autoptr(json_t) dialects_after = counts_by_dialect(after);
  g_autoptr(json_t) dialects_shown = counts_by_dialect(shown);
  g_autoptr(GPtrArray) dialects = json_keys_by_count(dialects_shown);
  g_autoptr(GPtrArray) names = json_keys_by_count(shown);
  EACH (const char, dialect, dialects) {
    show_count(STYLE_STRONG, "", dialect, dialects_before, dialects_after);
    EACH (const char, name, names)
      if (span_is((Span){name, strcspn(name, ".")}, dialect))
        show_count(STYLE_PLAIN, "  ", name, before, after);
  }
  output_result("dialects", json_incref(dialects_after));
}

static bool stats(Shell *shell, json_t *arguments, GError **error) {
  Place places[2];
  if (!read_places(shell, arguments, places, error))
    return false;
  Census *counts[2] = {NULL, NULL};
  bool is_counted = place_count_both(&shell->session, places, counts, error);
  g_autoptr(Census) before = counts[0];
  g_autoptr(Census) after = counts[1];
  if (!is_counted)
    return false;
  g_autoptr(json_t) shown =
      before ? counts_difference(before->ops, after->ops) : json_incref(after->ops);
  show_counts(before ? before->ops : NULL, after->ops, shown);
  show_figures(STYLE_STRONG, "", "total", before ? &before->total : NULL, after->total);
  output_result("ops", json_incref(after->ops));
  output_result("total", json_integer(after->total));
  if (before)
    output_result("difference", json_incref(shown));
  return true;
}

#define PLACE_PARAM(name, letter)                                                                  \
  {.key = (name),                                                                                  \
   .kind = PARAM_PLACE,                                                                            \
   .label = (letter),                                                                              \
   .help = "A step number, N.K or a mark",                                                         \
   .optional = true}

const Command diff_commands[] = {
    {
        .syntax.name = "apply",
        .syntax.summary = "Add passes, run them and show what they changed",
        .syntax.details = "If they fail, nothing is added.",
        .syntax.example = "apply canonicalize",
        .syntax.params = {PIPELINE_PARAM},
        .traits = NEEDS_MODULE,
        .run = apply,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "diff",
        .syntax.summary = "Show what a step changed, or how two steps or marks differ",
        .syntax.details = "With no argument it shows the last step's change; with one step, that "
                          "step's; with one "
                          "mark, it compares that mark with the present result. Renumbered values, "
                          "blocks and aliases "
                          "are not changes; next to one, such a line has a ~. A change that the "
                          "custom form hides is "
                          "shown in generic form.",
        .syntax.example = "diff 0 2 @main --side",
        .syntax.params =
            {PLACE_PARAM("a", "A"),
             PLACE_PARAM("b", "B"),
             {.key = "symbol",
              .kind = PARAM_SYMBOL,
              .label = "@SYMBOL",
              .help = "Compare only this symbol",
              .optional = true},
             {.key = "side",
              .kind = PARAM_FLAG,
              .help = "Show the two side by side",
              .flag = "--side"},
             {.key = "exact",
              .kind = PARAM_FLAG,
              .help = "Compare the text as it is, numbering included",
              .flag = "--exact"},
             {.key = "steps",
              .kind = PARAM_FLAG,
              .help = "Line up the steps of two marks, and show where their IR starts to differ",
              .flag = "--steps"}},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = diff,
    },
    {
        .syntax.name = "stats",
        .syntax.summary =
            "Count the ops by dialect and name; given two steps or marks, show the difference",
        .syntax.example = "stats 0 2",
        .syntax.params = {PLACE_PARAM("a", "A"), PLACE_PARAM("b", "B")},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = stats,
    },
    {0},
};
