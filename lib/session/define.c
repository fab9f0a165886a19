#include "lib/session/define.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/definitions.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/parameters.h"
#include "lib/pipeline/resolve.h"
#include "lib/protocol/slice.h"
#include "lib/session/files.h"
#include "lib/session/steps.h"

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

/// The steps are checked with their defaults, and keep their parameters.
static GPtrArray *read_body(Session *session, const char *pipeline, GError **error) {
  const char *anchor = session->plan->anchor;
  g_autofree char *usual = parameters_fill_pipeline(pipeline, pipeline, "");
  g_autoptr(GPtrArray) steps = session_read_steps(session, usual, anchor, error);
  if (!steps || strcmp(usual, pipeline) == 0)
    return g_steal_pointer(&steps);
  GPtrArray *open =
      session->settings.validate
          ? resolve_pipeline(pipeline, anchor, session_accepts_any_dialect(session), NULL, error)
          : steps_parse(pipeline, anchor, error);
  if (!open)
    failure_advise(error, "a parameter stands in an option's value, as in pass{size=${N:-8}}");
  return open;
}

bool session_define_pipeline(Session *session, const char *name, const char *pipeline,
                             GError **error) {
  if (!check_name(name, error) || !check_unused(name, error))
    return false;
  g_autoptr(GPtrArray) steps = read_body(session, pipeline, error);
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
  g_autoptr(PassEntry) definition = definition_new(name, PASS_DEFINED_PIPELINE, body, NULL);
  session_set_definition(session, definition);
  return true;
}

bool session_define_program(Session *session, const char *name, const char *command,
                            GError **error) {
  if (!check_name(name, error))
    return false;
  if (!*command)
    return fail(error, FAILURE_USAGE, "define %s ! needs a command", name);
  g_autoptr(PassEntry) definition = definition_new(name, PASS_DEFINED_PROGRAM, command, NULL);
  session_set_definition(session, definition);
  return true;
}

bool session_define_script(Session *session, const char *name, const char *path, const char *text,
                           GError **error) {
  if (!backend_require(host_config()->backend, CAN_USE_DIALECTS, "a pattern or script", error) ||
      !check_name(name, error))
    return false;
  g_autoptr(GBytes) bytes = text ? NULL : session_read_file(session, path, NULL, error);
  if (!text && !bytes)
    return false;
  if (text && path)
    session_note_input(session, path);
  text = text ?: span_of_bytes(bytes).data;
  const PassEntry *old = catalog_find(name);
  if (old && old->origin == PASS_DEFINED_SCRIPT && g_strcmp0(old->path, path) == 0 &&
      strcmp(old->body, text) == 0)
    return true;
  g_autoptr(PassEntry) definition = definition_new(name, PASS_DEFINED_SCRIPT, text, path);
  Definition script = definition_as_record(definition);
  g_auto(Reply) reply = {0};
  if (session->settings.validate &&
      !engine_ask(session->engine, &QUESTION(check_script, NULL, 0, &script), &reply, error))
    return false;
  session_set_definition(session, definition);
  return true;
}

bool session_reload_definitions(Session *session, GError **error) {
  g_autoptr(GPtrArray) definitions = g_ptr_array_ref(session->plan->definitions);
  EACH (const PassEntry, entry, definitions)
    if (entry->path && !session_define_script(session, entry->name, entry->path, NULL, error))
      return false;
  return true;
}
