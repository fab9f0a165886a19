#include "lib/lower/schedule.h"

#include "lib/support/json.h"
#include "lib/support/program.h"
#include "lib/worker/ir/walk.h"

/// For each depth of module that holds a transform schedule: the other symbols at that depth.
static json_t *query_schedules(Module *module, json_t *unused G_GNUC_UNUSED,
                               FILE *out G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  json_t *depths = json_array();
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 1; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i), parent = mlirOperationGetParentOperation(op);
    if (strcmp(op_name(parent), MODULE_OP) != 0 || !op_symbol(op))
      continue;
    size_t depth = 0;
    while (!mlirOperationIsNull(parent = mlirOperationGetParentOperation(parent)))
      depth++;
    while (json_array_size(depths) <= depth)
      json_array_append_new(depths, json_pack("{s[]}", "keep"));
    if (g_str_has_prefix(op_name(op), "transform."))
      json_object_set_new(json_array_get(depths, depth), "schedule", json_true());
    else
      json_array_append_new(json_object_get(json_array_get(depths, depth), "keep"),
                            json_text(op_symbol(op)));
  }
  return depths;
}

GPtrArray *schedule_erasing_steps(Engine *engine, const Plan *plan) {
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  engine_ask(engine, &(Question){plan, plan_length(plan), query_schedules}, &reply, &failure);
  g_autoptr(GPtrArray) nest = g_ptr_array_new_null_terminated(1, NULL, true);
  GPtrArray *steps = steps_new();
  size_t depth = 0;
  json_t *level = NULL;
  json_array_foreach (reply.value, depth, level) {
    g_autofree const char **keep = json_to_strings(json_object_get(level, "keep"));
    g_autofree char *list = g_strjoinv(",", (char **)keep);
    g_autofree char *options = *list ? g_strconcat("exclude=", list, NULL) : NULL;
    if (json_get_bool(level, "schedule") && !strpbrk(list, " {}\"'\n")) {
      g_ptr_array_add(
          steps, step_new((const char *const *)nest->pdata, "symbol-privatize", options, NULL));
      g_ptr_array_add(steps, step_new((const char *const *)nest->pdata, "symbol-dce", NULL, NULL));
    }
    g_ptr_array_add(nest, MODULE_OP);
  }
  return steps;
}

Step *schedule_preloading_step(void) {
  g_autofree char *path = program_installed_file(MLIRSH_SCHEDULE);
  const char *quote = strpbrk(path, " ,{}'") ? "\"" : "";
  g_autofree char *options = g_strconcat("transform-library-paths=", quote, path, quote, NULL);
  return step_new(NULL, "transform-preload-library", options, NULL);
}
