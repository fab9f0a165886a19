#include "lib/session/define.h"

#include "lib/ir/defined_pass.h"
#include "lib/model/host.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/resolve.h"
#include "lib/session/steps.h"
#include "lib/support/file.h"
#include "lib/support/json.h"

static bool check_name(const char *name, GError **error) {
  if (!g_ascii_isalpha(*name) || name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_")] ||
      strcmp(name, ANY_OP) == 0)
    return fail(error, FAILURE_USAGE, "'%s' cannot name a pass: use letters, digits, - and _",
                name);
  return !catalog_find(name) || pass_is_defined(catalog_find(name)) ||
         fail(error, FAILURE_USAGE, "%s is already a registered pass or pipeline", name);
}

static bool has_name(const Step *pass, void *name) {
  return strcmp(pass->name, name) == 0;
}

/// A defined pipeline holds other pipelines expanded, so none of them may become one afterwards.
static bool check_unused(const char *name, GError **error) {
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all) {
    if (entry->origin != PASS_DEFINED_PIPELINE)
      continue;
    g_autoptr(GPtrArray) steps = steps_parse(entry->body, NULL, NULL);
    EACH (const Step, step, steps)
      if (step_any_pass(step, has_name, (void *)name))
        return fail(error, FAILURE_USAGE,
                    "%s is a pass in the pipeline %s, so it cannot become a pipeline", name,
                    entry->name);
  }
  return true;
}

bool session_define_pipeline(Session *session, const char *name, const char *pipeline,
                             GError **error) {
  if (!check_name(name, error) || !check_unused(name, error))
    return false;
  g_autoptr(GPtrArray) steps = session_read_steps(session, pipeline, session->plan->anchor, error);
  if (!steps)
    return false;
  g_autoptr(Plan) plan = plan_new(NULL, session->plan->anchor, steps);
  g_autoptr(GPtrArray) expanded = plan_expanded_steps(plan);
  EACH (const Step, step, expanded)
    if (step_any_pass(step, has_name, (void *)name))
      return fail(error, FAILURE_USAGE, "%s cannot be defined by itself", name);
  if (!expanded->len || expanded->len > STEP_LIMIT)
    return fail(error, FAILURE_USAGE, "a pipeline needs from 1 to %d passes", STEP_LIMIT);
  g_autofree char *body = steps_print(expanded, NULL);
  catalog_define(name, PASS_DEFINED_PIPELINE, body, NULL);
  return true;
}

bool session_define_program(const char *name, const char *command, GError **error) {
  if (!check_name(name, error))
    return false;
  if (!*command)
    return fail(error, FAILURE_USAGE, "define %s ! needs a command", name);
  catalog_define(name, PASS_DEFINED_PROGRAM, command, NULL);
  return true;
}

bool session_define_script(Session *session, const char *name, const char *path, GError **error) {
  if (host_config()->tool)
    return fail(error, FAILURE_UNSUPPORTED,
                "patterns and scripts run inside mlirsh, which does not know the dialects of an "
                "--opt tool");
  g_autoptr(GBytes) bytes = check_name(name, error) ? file_read(path, error) : NULL;
  if (!bytes)
    return false;
  const char *text = span_of_bytes(bytes).data;
  const PassEntry *old = catalog_find(name);
  if (old && g_strcmp0(old->path, path) == 0 && strcmp(old->body, text) == 0)
    return true;
  g_autoptr(json_t) definition =
      json_pack("{so so}", "body", json_text(text), "path", json_text(path));
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine,
                  &(Question){.query = defined_pass_query_check, .arguments = definition}, &reply,
                  error))
    return false;
  catalog_define(name, PASS_DEFINED_SCRIPT, text, path);
  return true;
}

bool session_reload_definitions(Session *session, GError **error) {
  g_autoptr(GPtrArray) scripts = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all)
    if (entry->origin == PASS_DEFINED_SCRIPT)
      g_ptr_array_add(scripts, g_strdupv((char **)STRINGS(entry->name, entry->path)));
  EACH (char *, script, scripts)
    if (!session_define_script(session, script[0], script[1], error))
      return false;
  return true;
}
