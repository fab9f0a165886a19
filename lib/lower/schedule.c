// The steps of a lowering that deal with transform schedules.
#include "lib/lower/stages.h"
#include "lib/support/program.h"

GPtrArray *schedule_erasing_steps(Engine *engine, const Plan *plan) {
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!engine_ask(engine, &QUESTION(schedules, plan, plan_length(plan), NULL), &reply, &failure))
    return NULL;
  g_autoptr(GPtrArray) nest = g_ptr_array_new_null_terminated(1, NULL, true);
  GPtrArray *steps = steps_new();
  const Schedules *schedules = REPLY(schedules, &reply);
  EACH_ITEM (level, schedules->depths) {
    g_autofree char *list =
        level->other_symbols ? g_strjoinv(",", (char **)level->other_symbols) : g_strdup("");
    g_autofree char *options = *list ? g_strconcat("exclude=", list, NULL) : NULL;
    if (level->has_schedule && !strpbrk(list, " {}\"'\n")) {
      g_ptr_array_add(
          steps, step_new((const char *const *)nest->pdata, "symbol-privatize", options, NULL));
      g_ptr_array_add(steps, step_new((const char *const *)nest->pdata, "symbol-dce", NULL, NULL));
    }
    g_ptr_array_add(nest, MODULE_OP);
  }
  return steps;
}

Step *schedule_preloading_step(const char *file) {
  g_autofree char *path = program_installed_file(file);
  const char *quote = strpbrk(path, " ,{}'") ? "\"" : "";
  g_autofree char *options = g_strconcat("transform-library-paths=", quote, path, quote, NULL);
  return step_new(NULL, "transform-preload-library", options, NULL);
}
