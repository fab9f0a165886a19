#include "lib/protocol/slice.h"

Definition definition_as_record(const PassEntry *entry) {
  bool is_script = entry->origin == PASS_DEFINED_SCRIPT;
  return (Definition){entry->name, entry->body, is_script ? entry->path ?: "<script>" : NULL};
}

Slice *slice_new(const Plan *plan, int from, int to) {
  g_autoptr(GPtrArray) used = g_ptr_array_new();
  g_autoptr(GPtrArray) pipeline = g_ptr_array_new_null_terminated(1, NULL, true);
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  bool is_copy = false;
  g_autofree SliceStep *steps = g_new(SliceStep, to - from + 1);
  for (int number = 1; number <= plan_length(plan); number++) {
    StepSurvey survey = {.definitions = used};
    g_autofree char *text = plan_survey_step(plan, number, &survey);
    const Step *step = plan_step(plan, number);
    const char *kept = step_is_built_in(step) ? step->text : g_hash_table_lookup(seen, text);
    is_copy |= step_is_built_in(step);
    if (!kept) {
      kept = text;
      if (!is_copy)
        g_ptr_array_add(pipeline, text);
      g_hash_table_add(seen, g_steal_pointer(&text));
    }
    if (number > from && number <= to)
      steps[number - from - 1] = (SliceStep){.number = number,
                                             .text = kept,
                                             .has_effects = survey.has_effects,
                                             .reads_files = survey.reads_files,
                                             .nest_goes_on = plan_nest_goes_on(plan, number),
                                             .stop = step->stop};
  }
  g_autofree Definition *definitions = g_new(Definition, used->len + 1);
  for (guint i = 0; i < used->len; i++)
    definitions[i] = definition_as_record(used->pdata[i]);
  return record_copy(Slice_type(), &(Slice){.anchor = plan->anchor,
                                            .steps = {steps, to - from},
                                            .pipeline = texts_of(pipeline),
                                            .definitions = {definitions, (int)used->len}});
}

const Definition *slice_find_definition(const Slice *slice, const char *name) {
  EACH_ITEM (definition, slice->definitions)
    if (strcmp(definition->name, name) == 0)
      return definition;
  return NULL;
}
