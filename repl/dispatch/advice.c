// What to try next, after a pass has failed.
#include "lib/lower/suggest.h"
#include "lib/protocol/diagnostics.h"
#include "lib/protocol/slice.h"
#include "lib/protocol/status.h"
#include "lib/reduce/guilty.h"
#include "lib/session/rewrite_lists.h"
#include "repl/dispatch/command.h"
#include "repl/view/views.h"

static void advise_on_illegal_op(Shell *shell, const Plan *plan, GError **error) {
  const FailureDetail *detail = failure_detail(*error);
  g_autofree char *op = diagnostic_illegal_op(detail->cause);
  g_autoptr(Plan) before = plan_truncate(plan, detail->step - 1);
  g_autofree char *pass = op ? suggest_remover(shell->session.engine, before, op) : NULL;
  if (pass)
    failure_advise(error, "%s handles %s; to run it first: insert %d %s", pass, op,
                   MIN(detail->step, plan_length(shell->session.plan) + 1), pass);
  else
    failure_advise(error,
                   "`print %d` shows its input, and `reduce` shrinks that to a small case "
                   "that fails the same way",
                   detail->step - 1);
}

static void advise_on_hang(Shell *shell, const Plan *plan, GError **error) {
  static const double PATIENCE_SECONDS = 0.5;
  int step = failure_detail(*error)->step;
  g_auto(QuietScope) quiet =
      engine_begin_quiet(shell->session.engine, "looking for a cycle,", PATIENCE_SECONDS);
  g_autoptr(GError) failure = NULL;
  const Rewrites *rewrites = session_rewrites(&shell->session, plan, step, &failure);
  if (rewrites && rewrites->cycle)
    failure_advise(error, "%s", rewrites->cycle);
}

/// Runs the step again, and has it say what it is about to do.
static void advise_on_crash(Shell *shell, const Plan *plan, GError **error) {
  static const double PATIENCE_SECONDS = 2;
  const FailureDetail *detail = failure_detail(*error);
  Engine *engine = shell->session.engine;
  g_auto(QuietScope) quiet =
      engine_begin_quiet(engine, "looking for the pattern,", PATIENCE_SECONDS);
  g_autoptr(Slice) slice = slice_new(plan, detail->step - 1, detail->step);
  g_auto(Reply) reply = {0};
  g_autoptr(GError) again = NULL;
  engine_ask(
      engine,
      &QUESTION(rewrites, plan, detail->step - 1, &(RewritesRequest){slice, .announces = true}),
      &reply, &again);
  const char *attempt = again && failure_detail(again)->signal == detail->signal
                            ? strstr(again->message, TRYING)
                            : NULL;
  if (attempt)
    failure_advise(error, "it was %.*s", (int)strcspn(attempt, "\n"), attempt);
}

static void advise_on_invalid_ir(Shell *shell, const Plan *plan, GError **error) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(GuiltyRewrite) rewrite = guilty_of_invalid_ir(&shell->session, plan, *error, &failure);
  if (rewrite)
    guilty_advise(rewrite, error);
}

void advise_on_failure(Shell *shell, const Plan *plan, GError **error) {
  if (!failure_is_from_pass(*error) || failure_detail(*error)->step > plan_length(plan) ||
      !plan_can(plan, CAN_RUN_PASSES))
    return;
  session_note_failure(&shell->session, plan, *error);
  if (failure_kind(*error) == FAILURE_TIMEOUT)
    advise_on_hang(shell, plan, error);
  if (failure_kind(*error) == FAILURE_VERIFIER && plan_can(plan, CAN_WATCH_PASSES))
    advise_on_invalid_ir(shell, plan, error);
  if (*failure_detail(*error)->stack && failure_detail(*error)->step &&
      plan_can(plan, CAN_WATCH_PASSES))
    advise_on_crash(shell, plan, error);
  if (failure_kind(*error) == FAILURE_PASS)
    advise_on_illegal_op(shell, plan, error);
  else
    failure_advise(error, "the module and pipeline are intact; `reduce` shrinks them to a small "
                          "case that fails the same way");
}
