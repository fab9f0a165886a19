#include "lib/exec/subject.h"

#include "lib/support/interrupt.h"

Subject *subject_new(const char *name) {
  Subject *subject = g_new(Subject, 1);
  *subject = (Subject){g_strdup(name), .last_good = -1};
  return subject;
}

void subject_free(Subject *subject) {
  g_free(subject->name);
  g_clear_pointer(&subject->plan, plan_unref);
  record_free(subject->function);
  record_free(subject->samples);
  executable_clear(&subject->guarded);
  g_free(subject->problem);
  record_free(subject->finding);
  g_free(subject);
}

void subject_keep_failing_input(Subject *subject) {
  Samples *all = subject->samples, one = samples_that_show(all, subject->finding);
  subject->samples = record_copy(Samples_type(), &one);
  record_free(all);
}

FunctionInfo subject_function_now(const Subject *subject, const Functions *functions) {
  FunctionInfo function = *functions_find(functions, subject->name);
  if (subject->function)
    function.hints = subject->function->hints;
  return function;
}

/// The type of the numbers in a type, which a pass such as bufferization leaves as it is.
static char *number_type(const char *type) {
  g_autoptr(GRegex) number = g_regex_new("index|(?<![a-wyz])([su]?i|b?f)\\d\\w*", 0, 0, NULL);
  g_autoptr(GMatchInfo) match = NULL;
  return g_regex_match(number, type, 0, &match) ? g_match_info_fetch(match, 0) : NULL;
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
  if (samples->obstacle) {
    subject->problem = g_strdup(samples->obstacle);
  } else if (!samples->valid.count && samples->set_aside == 1) {
    subject->problem = g_strconcat("it is undefined: ", samples->reason, NULL);
  } else if (!samples->valid.count) {
    subject->problem = g_strdup_printf("it is undefined on all %d inputs tried; on the first, %s",
                                       samples->set_aside, samples->reason);
  } else {
    subject->plan = plan_ref(round->plan);
    subject->function =
        record_copy(FunctionInfo_type(), functions_find(round->functions, subject->name));
    subject->samples = record_copy(Samples_type(), samples);
    subject->guarded = (Executable){plan_ref(guarded->lowered), guarded->first};
  }
}

static bool execute_together(const Round *round, Subject *const *group, int count, GError **error) {
  bool is_sampling = !group[0]->samples;
  g_autofree const char **names = g_new0(const char *, count + 1);
  for (int i = 0; i < count; i++)
    names[i] = group[i]->name;
  g_auto(Executable) executable = {0};
  if (!executable_prepare(round->engine, round->plan, names,
                          is_sampling ? LOWER_GUARDED : LOWER_CAUTIOUSLY, &executable, error))
    return false;
  g_autofree Callee *callees = g_new(Callee, count);
  for (int i = 0; i < count; i++) {
    FunctionInfo function = subject_function_now(group[i], round->functions);
    callees[i] = executable_callee(&executable, &function, group[i]->samples);
  }
  SampleRequest sampling = {{callees, count}, round->order->literals, round->effort};
  CompareRequest comparing = {{callees, count}};
  Question question = is_sampling ? EXECUTION(sample, &executable, &sampling)
                                  : EXECUTION(compare, &executable, &comparing);
  g_auto(Reply) reply = {0};
  if (!engine_ask(round->engine, &question, &reply, error))
    return false;
  for (int i = 0; i < count; i++) {
    const Finding *finding = is_sampling ? NULL : &REPLY(compare, &reply)->each.at[i];
    if (!finding)
      take_samples(round, group[i], &executable, &REPLY(sample, &reply)->each.at[i]);
    else if (finding->obstacle)
      group[i]->problem = g_strdup(finding->obstacle);
    else
      group[i]->finding = record_copy(Finding_type(), finding);
  }
  return true;
}

/// One lowering and one compilation serve a whole group. If either fails, it is halved.
static bool execute_group(const Round *round, Subject *const *group, int count, GError **error) {
  g_autoptr(GError) failure = NULL;
  if (!count || execute_together(round, group, count, &failure))
    return true;
  if (failure_kind(failure) == FAILURE_USAGE || failure_kind(failure) == FAILURE_INTERRUPTED)
    return fail_with(error, &failure);
  if (count > 1)
    return execute_group(round, group, count / 2, error) &&
           execute_group(round, group + count / 2, count - count / 2, error);
  g_autofree char *line = first_line_of(failure);
  g_autofree char *difference = g_strconcat("  ", line, NULL);
  // Guarded, the reference ran within the same limits.
  if (group[0]->samples && failure_detail(failure)->in_program &&
      failure_kind(failure) == FAILURE_CRASH)
    group[0]->finding = record_copy(Finding_type(), &(Finding){.difference = difference});
  else
    group[0]->problem = g_steal_pointer(&line);
  return true;
}

static bool execute_all(const Round *round, const GPtrArray *subjects, bool has_reference,
                        GError **error) {
  g_autoptr(GPtrArray) group = g_ptr_array_new();
  EACH (Subject, subject, subjects) {
    if (has_reference ? !subject->samples : subject->is_hopeless)
      continue;
    g_clear_pointer(&subject->finding, record_free);
    g_free(subject->problem);
    subject->problem = g_strdup(obstacle_to(subject, round->functions));
    if (!subject->problem)
      g_ptr_array_add(group, subject);
  }
  return execute_group(round, (Subject *const *)group->pdata, (int)group->len, error) &&
         interrupt_check(error);
}

bool subjects_sample(const Round *round, const GPtrArray *subjects, GError **error) {
  return execute_all(round, subjects, false, error);
}

bool subjects_compare(const Round *round, const GPtrArray *subjects, GError **error) {
  return execute_all(round, subjects, true, error);
}
