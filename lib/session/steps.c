#include "lib/session/steps.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/command_line.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/resolve.h"
#include "lib/protocol/slice.h"
#include "lib/support/json.h"

bool session_accepts_any_dialect(const Session *session) {
  return session->settings.allow_unregistered || !session->settings.validate ||
         session->program_passes || host_is_extended() || host_config()->embeds_dialects;
}

/// `flagged`, if given, is a plan whose source gains the flags that are the tool's own.
static GPtrArray *read_steps(Session *session, const char *text, const char *anchor, Plan **flagged,
                             GError **error) {
  g_autoptr(GPtrArray) steps = NULL;
  bool any_dialect = session_accepts_any_dialect(session);
  if (command_line_recognise(text)) {
    g_auto(CommandLine) line = {0};
    if (!command_line_parse(text, anchor, any_dialect, &line, error))
      return NULL;
    if (line.tool_flags->len && flagged && (*flagged)->source) {
      g_autoptr(Source) source = source_with_tool_flags((*flagged)->source, line.tool_flags);
      plan_replace(flagged, plan_new(source, anchor, (*flagged)->steps));
    } else {
      EACH (const char, flag, line.tool_flags)
        g_ptr_array_add(line.flags, g_strdup(flag));
    }
    g_autofree char *ignored = command_line_leftovers(&line, NULL);
    if (*ignored)
      session_warn(session, "only passes are added; ignored:%s", ignored);
    steps = g_steal_pointer(&line.steps);
  } else {
    // A pipeline copied from a command line often comes with its quotes.
    size_t length = strlen(text);
    bool quoted = length >= 2 && strchr("'\"", *text) && text[length - 1] == *text;
    g_autofree char *bare = quoted ? g_strndup(text + 1, length - 2) : g_strdup(text);
    // Without validation, what is not refused still gets the nesting that it needs.
    bool validates = session->settings.validate;
    g_autoptr(GError) refusal = NULL;
    steps = resolve_pipeline(bare, anchor, any_dialect, session->warnings,
                             validates ? error : &refusal);
    if (refusal)
      steps = steps_parse(bare, anchor, error);
  }
  return steps && session_check_steps(session, anchor, steps, error) ? g_steal_pointer(&steps)
                                                                     : NULL;
}

GPtrArray *session_read_steps(Session *session, const char *text, const char *anchor,
                              GError **error) {
  return read_steps(session, text, anchor, NULL, error);
}

GPtrArray *session_read_addition(Session *session, const char *text, Plan **plan, GError **error) {
  return read_steps(session, text, session->plan->anchor, plan, error);
}

static GBytes *build(Session *session, const char *anchor, const GPtrArray *steps, bool dump,
                     GError **error) {
  g_autoptr(Plan) plan = plan_new(NULL, anchor, steps);
  g_autoptr(Slice) slice = slice_new(plan, 0, plan_length(plan));
  const Plan *base = session->program_passes ? session->plan : NULL;
  return engine_ask_text(session->engine, &QUESTION(build, base, 0, &(BuildRequest){slice, dump}),
                         error);
}

/// The catalogue has already judged names, flags and enums.
static bool needs_building(const Step *pass, void *unused G_GNUC_UNUSED) {
  const PassEntry *entry = catalog_find(pass->name);
  Span rest = span_of(pass->options), name, value;
  while (options_next(&rest, &name, &value)) {
    const PassOption *option = catalog_find_option(entry, name);
    g_autofree char *word = span_copy(value);
    if (!option || (strcmp(option->type, "bool") != 0 && !json_object_get(option->values, word)))
      return true;
  }
  return entry->is_pipeline && !pass_is_defined(entry);
}

bool session_check_steps(Session *session, const char *anchor, const GPtrArray *steps,
                         GError **error) {
  g_autoptr(GPtrArray) doubtful = steps_new();
  EACH (const Step, step, steps)
    if (session->settings.validate && step_any_pass(step, needs_building, NULL))
      g_ptr_array_add(doubtful, step_ref(step));
  g_autoptr(GBytes) built = doubtful->len ? build(session, anchor, doubtful, false, error) : NULL;
  return built || !doubtful->len;
}

GBytes *session_dump_steps(Session *session, const char *anchor, const GPtrArray *steps,
                           GError **error) {
  return build(session, anchor, steps, true, error);
}

/// The steps as MLIR prints them, with every option.
static GPtrArray *spell_out(Session *session, const char *anchor, const Step *step,
                            GError **error) {
  g_autoptr(GPtrArray) one = steps_of(step);
  g_autoptr(GBytes) dump = build(session, anchor, one, true, error);
  if (!dump)
    return NULL;
  g_autofree char *text = span_copy(span_lines(span_of_bytes(dump), 2, G_MAXINT));
  return steps_parse(text, anchor, error);
}

char *session_default_options(Session *session, const char *pass) {
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "reading defaults", 0);
  g_autoptr(Step) bare = step_new(NULL, pass, NULL, NULL);
  g_autoptr(GError) ignored = NULL;
  g_autoptr(GPtrArray) spelt = spell_out(session, ANY_OP, bare, &ignored);
  const Step *step = spelt && spelt->len == 1 ? spelt->pdata[0] : NULL;
  return step && strcmp(step->name, pass) == 0 ? g_strdup(step->options) : NULL;
}

static Step *without_defaults(Session *session, const Step *step) {
  Step *result = step_ref(step);
  g_autofree char *defaults = *step->options ? session_default_options(session, step->name) : NULL;
  g_autofree char *padded = g_strconcat(" ", step->options, " ", NULL);
  Span rest = span_of(defaults ?: ""), name, value;
  while (options_next(&rest, &name, &value)) {
    g_autofree char *pair = g_strdup_printf(" %.*s=%.*s ", SPAN_ARGS(name), SPAN_ARGS(value));
    g_autofree char *key = span_copy(name);
    if (strstr(padded, pair)) {
      g_autoptr(Step) longer = result;
      result = step_with_option(longer, key, "");
    }
  }
  return result;
}

GPtrArray *session_expand_step(Session *session, const Plan *plan, int number, GError **error) {
  const Step *step = plan_step(plan, number);
  const PassEntry *entry = step->group ? NULL : catalog_find(step->name);
  g_autoptr(GPtrArray) steps = steps_new();
  if (!entry || !entry->is_pipeline) {
    fail(error, FAILURE_USAGE, "step %d, %s, is not a pipeline", number, step->text);
    return NULL;
  }
  if (pass_is_defined(entry)) {
    resolve_definitions(plan->definitions, step, steps);
    return g_steal_pointer(&steps);
  }
  g_autoptr(GPtrArray) spelt = spell_out(session, plan->anchor, step, error);
  if (!spelt)
    return NULL;
  EACH (const Step, each, spelt)
    g_ptr_array_add(steps, without_defaults(session, each));
  g_autofree char *text = steps_print(steps, plan->anchor);
  return session_read_steps(session, text, plan->anchor, error);
}

char *step_text_to_add(const Step *step, const char *anchor) {
  bool looks_like_root = step->nest[0] ? strcmp(step->nest[0], anchor) == 0 : step->group != NULL;
  return looks_like_root ? g_strdup_printf("%s(%s)", anchor, step->text) : g_strdup(step->text);
}

static bool reaches(const Step *step, const char *path) {
  g_auto(GStrv) ops = g_strsplit(path, "/", -1);
  guint depth = g_strv_length(step->nest);
  if (g_strv_length(ops) != depth + (step->group != NULL))
    return false;
  g_clear_pointer(&ops[depth], g_free);
  return g_strv_equal((const char *const *)ops, (const char *const *)step->nest);
}

static void warn_if_idle(Session *session, const Plan *plan, int number, json_t *nests) {
  const Step *step = plan_step(plan, number);
  const char *anchor = step->nest[0] ? step->nest[g_strv_length(step->nest) - 1] : ANY_OP;
  g_autoptr(GString) advice = g_string_new(NULL);
  g_autoptr(GString) present = g_string_new(NULL);
  const char *path = NULL;
  json_t *count = NULL;
  json_object_foreach (nests, path, count) {
    if (reaches(step, path))
      return;
    const char *last = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    g_string_append_printf(present, "%s%s", present->len ? ", " : "", path);
    if (strcmp(last, anchor) == 0) {
      g_autoptr(Step) better = step_under_path(step, path);
      g_autofree char *text = step_text_to_add(better, plan->anchor);
      g_string_append_printf(advice, "\nthis nesting would match: replace %d %s", number, text);
    }
  }
  if (!advice->len && present->len)
    g_string_printf(advice, "; the ops to nest on there are %s", present->str);
  session_warn(session, "step %d, %s, matches no op and does nothing%s", number, step->text,
               advice->str);
}

void session_warn_of_idle_steps(Session *session, const Plan *plan) {
  if (!plan->source || !source_takes_pipeline(plan->source))
    return;
  g_autoptr(GPtrArray) results = engine_results(session->engine, plan, plan_length(plan));
  for (int number = 1; number <= plan_length(plan); number++) {
    const Census *before = ((const StepResult *)results->pdata[number - 1])->census;
    StepResult *result = results->pdata[number];
    if (!before)
      return;
    if (!result->advised && step_is_nested(plan_step(plan, number)))
      warn_if_idle(session, plan, number, before->nests);
    result->advised = true;
  }
}
