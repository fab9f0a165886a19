#include "lib/check/subject.h"

#include <math.h>

#include "lib/exec/handover.h"
#include "lib/support/interrupt.h"
#include "lib/support/regex.h"

/// A screen takes no more functions once their arguments have this size together.
enum { SCREENED_BYTES = 1 << 20 };

static Subject *subject_new(const char *name) {
  Subject *subject = g_new(Subject, 1);
  *subject = (Subject){g_strdup(name), .last_good = -1};
  return subject;
}

void subject_free(Subject *subject) {
  g_free(subject->name);
  g_clear_pointer(&subject->plan, plan_unref);
  record_free(subject->function);
  record_free(subject->formula);
  record_free(subject->samples);
  executable_clear(&subject->guarded);
  g_free(subject->problem);
  record_free(subject->finding);
  g_free(subject);
}

GPtrArray *subjects_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)subject_free);
}

bool subjects_add_one(GPtrArray *subjects, const Functions *functions, const char *name,
                      GError **error) {
  const FunctionInfo *function = functions_choose(functions, name, error);
  if (function)
    g_ptr_array_add(subjects, subject_new(function->name));
  return function;
}

void subjects_add_all(GPtrArray *subjects, const Functions *functions, bool are_public) {
  EACH_ITEM (function, functions->all)
    if (function->is_public == are_public)
      g_ptr_array_add(subjects, subject_new(function->name));
}

void subject_keep_failing_input(Subject *subject) {
  g_autoptr(Samples) all = g_steal_pointer(&subject->samples);
  if (subject->finding->is_proved)
    return;
  g_clear_pointer(&subject->formula, record_free);
  Samples one = samples_that_show(all, subject->finding);
  subject->samples = record_copy(Samples_type(), &one);
}

void subject_forget_step(Subject *subject) {
  g_clear_pointer(&subject->finding, record_free);
  g_clear_pointer(&subject->problem, g_free);
}

void subject_take_reference(Subject *subject, const Round *round) {
  plan_replace(&subject->plan, plan_ref(round->plan));
  record_free(subject->function);
  subject->function =
      record_copy(FunctionInfo_type(), functions_find(round->functions, subject->name));
}

Callee subject_callee(const Subject *subject, const FunctionInfo *function,
                      const Executable *executable) {
  enum { FEWEST_COEFFICIENTS = 2 };
  const Hints *before = &subject->function->hints, *now = &function->hints;
  Callee callee = executable_callee(executable, function, subject->samples);
  callee.function.hints = *before;
  callee.keeps_form = before->form == now->form;
  callee.mixes_windows =
      before->convolves &&
      (now->approximates > before->approximates ||
       now->floats.length >= before->floats.length + FEWEST_COEFFICIENTS * sizeof(double));
  return callee;
}

/// Adds the numbers of 8 bytes that it does not have yet.
static void add_constants(GArray *all, Span more) {
  enum { MOST_CONSTANTS = 512 };
  for (size_t at = 0; at < more.length && all->len < MOST_CONSTANTS; at += sizeof(int64_t)) {
    guint i = 0;
    while (i < all->len &&
           memcmp(&g_array_index(all, int64_t, i), more.data + at, sizeof(int64_t)) != 0)
      i++;
    if (i == all->len)
      g_array_append_vals(all, more.data + at, 1);
  }
}

/// The constants of the round's function, and then those that later steps bring in.
static Span constants_of(const Round *round, const char *name, bool are_floats, GPtrArray *owner) {
  GArray *all = g_array_new(false, false, sizeof(int64_t));
  g_ptr_array_add(owner, all);
  const Hints *own = &functions_find(round->functions, name)->hints;
  Span first = are_floats ? own->floats : own->integers;
  g_array_append_vals(all, first.data, first.length / sizeof(int64_t));
  for (guint i = 0; round->later && i < round->later->len; i++) {
    const FunctionInfo *function = functions_find(round->later->pdata[i], name);
    if (function)
      add_constants(all, are_floats ? function->hints.floats : function->hints.integers);
  }
  return (Span){all->data, all->len * sizeof(int64_t)};
}

/// The type of the numbers in a type, which a pass such as bufferization leaves as it is.
static char *number_type(const char *type) {
  return regex_capture("index|(?<![a-wyz])([su]?i|b?f)\\d\\w*", span_of(type), 0);
}

static bool hold_the_same_numbers(const char *const *a, const char *const *b) {
  if (texts_count(a) != texts_count(b))
    return false;
  for (guint i = 0; a && a[i]; i++) {
    g_autofree char *first = strcmp(a[i], b[i]) != 0 ? number_type(a[i]) : NULL;
    g_autofree char *second = first ? number_type(b[i]) : NULL;
    if (g_strcmp0(first, second) != 0)
      return false;
  }
  return true;
}

bool functions_alike(const FunctionInfo *a, const FunctionInfo *b) {
  return hold_the_same_numbers(a->inputs, b->inputs) &&
         hold_the_same_numbers(a->outputs, b->outputs);
}

static const char *obstacle_to(const Subject *subject, const Functions *functions) {
  const FunctionInfo *now = functions_find(functions, subject->name), *before = subject->function;
  if (!now)
    return "the function is gone";
  if (before && !functions_alike(before, now))
    return "the function has other arguments or results now";
  return now->obstacle;
}

static char *first_line_of(const GError *failure) {
  const char *remaining =
      failure_kind(failure) == FAILURE_CHECK ? failure_detail(failure)->cause : "";
  if (*remaining)
    return g_strconcat("it cannot be lowered; these ops remain: ", remaining, NULL);
  return g_strndup(failure->message, strcspn(failure->message, "\n"));
}

static void take_samples(const Round *round, Subject *subject, const Executable *guarded,
                         const Samples *samples) {
  subject->is_hopeless = !samples->obstacle;
  subject->is_undefined = !samples->obstacle && !samples->valid.count;
  if (samples->obstacle) {
    subject->problem = g_strdup(samples->obstacle);
  } else if (!samples->valid.count && samples->set_aside == 1) {
    subject->problem = g_strconcat("it is undefined: ", samples->reason, NULL);
  } else if (!samples->valid.count) {
    subject->problem = g_strdup_printf("it is undefined on all %d inputs tried; on the first, %s",
                                       samples->set_aside, samples->reason);
  } else {
    subject_take_reference(subject, round);
    subject->function->is_model |= guarded->is_model;
    subject->samples = record_copy(Samples_type(), samples);
    subject->guarded = (Executable){.lowered = plan_ref(guarded->lowered),
                                    .first = guarded->first,
                                    .gaps = {.missing = g_strdup(guarded->gaps.missing),
                                             .unknown_ops = g_strdup(guarded->gaps.unknown_ops)}};
  }
}

static void take_finding(Subject *subject, const Executable *executable, Lowering how,
                         Finding finding) {
  const char *missing = subject->guarded.gaps.missing ?: executable->gaps.missing;
  g_autofree char *caveat =
      missing ? g_strconcat("its ops' preconditions are not guarded: ", missing, NULL) : NULL;
  if (how == LOWER_CAUTIOUSLY)
    finding.caveat = "but it was run without guards, since it does not finish with them";
  finding.caveat = caveat ?: finding.caveat;
  if (finding.obstacle)
    subject->problem = g_strdup(finding.obstacle);
  else
    subject->finding = record_copy(Finding_type(), &finding);
}

typedef struct {
  const Round *round;
  const char *const *names;
  unsigned manner;
} Outlook;

/// The engine keeps the steps, so the next round finds them done.
static void lower_next_round(const void *data) {
  const Outlook *outlook = data;
  g_auto(Executable) executable = {0};
  g_autoptr(GError) failure = NULL;
  executable_prepare(outlook->round->engine, outlook->round->next, outlook->names,
                     LOWER_CHECKED | outlook->manner, &executable, &failure);
}

/// In a hurry, far less is too much for the guards.
static bool is_model(const Round *round, const Subject *subject) {
  static const double HASTY_WORK = 2e5;
  const FunctionInfo *function = functions_find(round->functions, subject->name);
  if (subject->samples)
    return subject->function->is_model;
  return function->is_model || (round->order->is_hasty && function->work > HASTY_WORK);
}

bool subject_runs_backwards(const Subject *subject, const Functions *functions) {
  return subject->samples && !subject->function->is_model &&
         !subject->function->hints.has_parallel_loops && !subject->samples->standard.files &&
         functions_find(functions, subject->name)->hints.has_parallel_loops;
}

/// The flags of Lowering that the subject needs. Those with the same ones are lowered together.
static unsigned manner_of(const Round *round, const Subject *subject) {
  return is_model(round, subject)                            ? LOWER_AS_MODEL
         : subject_runs_backwards(subject, round->functions) ? LOWER_BACKWARDS
                                                             : 0;
}

static bool execute_together(const Round *round, Lowering how, Subject *const *group, int count,
                             GError **error) {
  bool is_sampling = how == LOWER_GUARDED;
  g_autofree const char **names = g_new0(const char *, count + 1);
  for (int i = 0; i < count; i++)
    names[i] = group[i]->name;
  g_auto(Executable) executable = {0};
  unsigned manner = manner_of(round, group[0]);
  if (!executable_prepare(round->engine, round->plan, names, how | manner, &executable, error))
    return false;
  g_autofree Callee *callees = g_new(Callee, count);
  g_autoptr(GPtrArray) constants = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  for (int i = 0; i < count; i++) {
    const FunctionInfo *function = functions_find(round->functions, names[i]);
    callees[i] = is_sampling ? executable_callee(&executable, function, NULL)
                             : subject_callee(group[i], function, &executable);
    if (!is_sampling)
      continue;
    Hints *hints = &callees[i].function.hints;
    hints->integers = constants_of(round, names[i], false, constants);
    hints->floats = constants_of(round, names[i], true, constants);
    hints->later_integers =
        (int)((hints->integers.length - function->hints.integers.length) / sizeof(int64_t));
  }
  SampleRequest sampling = {
      {callees, count}, round->order->literals, round->effort, .standard = round->order->standard};
  CompareRequest comparing = {{callees, count}, .is_guarded = how == LOWER_CHECKED};
  Question question = is_sampling ? EXECUTION(sample, &executable, &sampling)
                                  : EXECUTION(compare, &executable, &comparing);
  question.meanwhile = round->next ? lower_next_round : NULL;
  question.data = &(Outlook){round, names, manner};
  g_auto(Reply) reply = {0};
  if (!engine_ask(round->engine, &question, &reply, error))
    return false;
  for (int i = 0; i < count; i++)
    if (is_sampling)
      take_samples(round, group[i], &executable, &REPLY(sample, &reply)->each.at[i]);
    else
      take_finding(group[i], &executable, how, REPLY(compare, &reply)->each.at[i]);
  return true;
}

/// One lowering and one compilation serve a whole group. If either fails, it is halved.
static bool execute_group(const Round *round, Lowering how, Subject *const *group, int count,
                          GError **error) {
  g_autoptr(GError) failure = NULL;
  if (!count || execute_together(round, how, group, count, &failure))
    return true;
  if (failure_kind(failure) == FAILURE_USAGE || failure_kind(failure) == FAILURE_INTERRUPTED)
    return fail_with(error, &failure);
  for (int i = 0; round->order->only_screens && i < count; i++)
    group[i]->problem = first_line_of(failure);
  if (round->order->only_screens)
    return true;
  if (count > 1)
    return execute_group(round, how, group, count / 2, error) &&
           execute_group(round, how, group + count / 2, count - count / 2, error);
  g_autofree char *line = first_line_of(failure);
  // The reference ran within the same limits.
  if (group[0]->samples && failure_detail(failure)->in_program &&
      failure_kind(failure) == FAILURE_CRASH)
    group[0]->finding =
        record_copy(Finding_type(),
                    &(Finding){.difference = &(Difference){.kind = NOW_KILLS_JOB, .now = line}});
  else
    group[0]->problem = g_steal_pointer(&line);
  return true;
}

static bool execute_all(const Round *round, const GPtrArray *subjects, Lowering how,
                        GError **error) {
  g_autoptr(GPtrArray) ready = g_ptr_array_new();
  double room = round->order->only_screens ? SCREENED_BYTES : INFINITY;
  EACH (Subject, subject, subjects) {
    if (how == LOWER_GUARDED ? subject->is_hopeless : !subject->samples)
      continue;
    subject_forget_step(subject);
    subject->problem = g_strdup(obstacle_to(subject, round->functions));
    if (subject->problem)
      continue;
    const FunctionInfo *function = functions_find(round->functions, subject->name);
    g_autoptr(GError) failure = NULL;
    if (!function_check_memory(function, engine_settings(round->engine), &failure)) {
      subject->problem = g_strdup(failure->message);
    } else if (room < 0 && how == LOWER_GUARDED) {
      subject->problem = g_strdup("the functions before it have large arguments");
    } else {
      room -= function->input_bytes;
      g_ptr_array_add(ready, subject);
    }
  }
  for (unsigned manner = 0; manner <= LOWER_BACKWARDS; manner += LOWER_AS_MODEL) {
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    for (guint i = 0; i < ready->len;)
      if (manner_of(round, ready->pdata[i]) == manner)
        g_ptr_array_add(group, g_ptr_array_steal_index(ready, i));
      else
        i++;
    if (!execute_group(round, how, (Subject *const *)group->pdata, (int)group->len, error))
      return false;
  }
  return interrupt_check(error);
}

bool subjects_sample(const Round *round, const GPtrArray *subjects, GError **error) {
  return execute_all(round, subjects, LOWER_GUARDED, error);
}

bool subjects_expect(const Round *round, const GPtrArray *subjects, GError **error) {
  g_autoptr(Plan) held =
      plan_hand_over(round->engine, round->plan, plan_length(round->plan), error);
  Subject *subject = subjects->pdata[0];
  Callee callee = {*functions_find(round->functions, subject->name)};
  SampleRequest request = {
      {&callee, 1}, round->order->literals, .standard = round->order->standard};
  g_auto(Reply) reply = {0};
  if (!held || !engine_ask(round->engine, &QUESTION(sample, held, plan_length(held), &request),
                           &reply, error))
    return false;
  const Samples *samples = REPLY(sample, &reply)->each.at;
  if (samples->obstacle)
    return fail(error, FAILURE_UNSUPPORTED, "@%s cannot be executed: %s", subject->name,
                samples->obstacle);
  take_samples(round, subject, &(Executable){held}, samples);
  return true;
}

/// Guards take time and stack, so a run that stops under them for no named fault is made without.
bool subjects_compare(const Round *round, const GPtrArray *subjects, GError **error) {
  if (!execute_all(round, subjects, LOWER_CHECKED, error))
    return false;
  g_autoptr(GPtrArray) stopped = g_ptr_array_new();
  EACH (Subject, subject, subjects) {
    const Difference *difference =
        subject->samples && subject->finding ? subject->finding->difference : NULL;
    if (difference && !subject->function->is_model && !round->order->only_screens &&
        (difference->kind == NOW_STOPS || difference->kind == NOW_KILLS_JOB))
      g_ptr_array_add(stopped, subject);
  }
  return execute_all(round, stopped, LOWER_CAUTIOUSLY, error);
}
