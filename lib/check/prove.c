#include "lib/check/prove.h"

#include "lib/exec/handover.h"
#include "lib/support/interrupt.h"

/// The job keeps to a second of processor time. This ends one in which the solver hangs.
static const double TIME_LIMIT = 10;

/// Asks the question of the IR at the end of a plan, where the linked MLIR can read it.
static bool ask(Engine *engine, Question question, Reply *reply) {
  g_autoptr(GError) failure = NULL;
  g_autoptr(Plan) held = plan_hand_over(engine, question.plan, question.step, &failure);
  if (!held || !engine_reach(engine, held, plan_length(held), &failure))
    return false;
  question.plan = held;
  question.step = plan_length(held);
  return engine_ask(engine, &question, reply, &failure);
}

bool subjects_encode(const Round *round, const GPtrArray *subjects, GError **error) {
  g_autofree const char **names = g_new0(const char *, subjects->len + 1);
  for (guint i = 0; i < subjects->len; i++)
    names[i] = ((const Subject *)subjects->pdata[i])->name;
  EncodeRequest request = {.functions = names, .literals = round->order->literals};
  g_auto(Reply) reply = {0};
  if (!ask(round->engine, QUESTION(encode, round->plan, plan_length(round->plan), &request),
           &reply))
    return interrupt_check(error);
  for (guint i = 0; i < subjects->len; i++) {
    Subject *subject = subjects->pdata[i];
    const Formula *formula = &REPLY(encode, &reply)->each.at[i];
    if (formula->obstacle || round->order->standard.is_chosen)
      continue;
    subject->formula = record_copy(Formula_type(), formula);
    subject_take_reference(subject, round);
  }
  return true;
}

bool subjects_prove(const Round *round, const GPtrArray *subjects, GError **error) {
  g_autoptr(GPtrArray) group = g_ptr_array_new();
  g_autofree Formula *formulas = g_new(Formula, subjects->len);
  EACH (Subject, subject, subjects) {
    if (subject->formula || subject->samples)
      subject_forget_step(subject);
    if (!subject->formula)
      continue;
    formulas[group->len] = *subject->formula;
    g_ptr_array_add(group, subject);
  }
  ProveRequest request = {.references = {{formulas, (int)group->len}},
                          .literals = round->order->literals};
  Question question = QUESTION(prove, round->plan, plan_length(round->plan), &request);
  question.time_limit = TIME_LIMIT;
  g_auto(Reply) reply = {0};
  if (!group->len || !ask(round->engine, question, &reply))
    return interrupt_check(error);
  for (guint i = 0; i < group->len; i++) {
    const Proof *proof = &REPLY(prove, &reply)->each.at[i];
    if (proof->outcome != PROOF_UNKNOWN)
      ((Subject *)group->pdata[i])->finding =
          record_copy(Finding_type(), &(Finding){.is_proved = true,
                                                 .is_empty = proof->is_empty,
                                                 .caveat = proof->reason,
                                                 .difference = proof->difference,
                                                 .arguments = proof->arguments});
  }
  return true;
}
