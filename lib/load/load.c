#include "lib/load/load.h"

#include "lib/lit/run_line.h"
#include "lib/lit/text/parts.h"
#include "lib/load/providers.h"
#include "lib/log/clean.h"
#include "lib/pipeline/command_line.h"
#include "lib/pipeline/host.h"
#include "lib/session/define.h"
#include "lib/session/files.h"
#include "lib/session/parse.h"
#include "lib/session/steps.h"
#include "lib/support/file.h"

char *load_split_line(const char *argument, int *line) {
  char *path = g_strdup(argument);
  for (int fields = 0; fields < 2 && !g_file_test(path, G_FILE_TEST_EXISTS); fields++) {
    char *colon = strrchr(path, ':');
    if (!colon || !text_to_int(colon + 1, 1, G_MAXINT, line))
      break;
    *colon = '\0';
  }
  return path;
}

/// A single dump is a module, and a test has its headings after a CHECK.
static bool is_log(Span text) {
  static const char HEADING[] = "\n// -----// " LOG_HEADING;
  const char *found = span_find(text, HEADING);
  return found && (span_starts_with(text, HEADING + 1) ||
                   span_find(span_between(found + 1, span_end(text)), HEADING));
}

/// The source that `choice` picks from the bytes of a file. `path` may be null.
static Source *choose_source(Session *session, GBytes *file, const char *name, const char *path,
                             const char *stamp, SourceChoice choice, GError **error) {
  GBytes *bytes = choice.line || choice.chunk ? lit_part(span_of_bytes(file), name, &choice, error)
                                              : g_bytes_ref(file);
  if (!bytes)
    return NULL;
  g_autoptr(Source) source = source_new(name, bytes);
  source->file = g_bytes_ref(file);
  source->path = g_strdup(path);
  // Typed text has no stamp. In an exported script it is a module unless the script says otherwise.
  choice.log |= stamp && !choice.line && !choice.chunk && !choice.run &&
                !source_is_bytecode(source) && is_log(span_of_bytes(file));
  source->choice = choice;
  source->stamp = g_strdup(stamp);
  source->is_from_pipe = stamp && !g_file_test(path ?: "", G_FILE_TEST_IS_REGULAR);
  if (provider_chosen(choice))
    return g_steal_pointer(&source);
  if (!source_is_bytecode(source) && !run_line_choose(source, span_of_bytes(file), error))
    return NULL;
  // The same bytes again keep everything that was computed from them.
  if (source_equal(source, session->plan->source))
    return source_ref(session->plan->source);
  return g_steal_pointer(&source);
}

Plan *load_part_of_test(Session *session, GBytes *file, const char *path, SourceChoice choice,
                        GError **error) {
  g_autoptr(Source) source = choose_source(session, file, path, path, NULL, choice, error);
  const Plan *own = session->plan;
  GPtrArray *steps = plan_length(own) && source_takes_pipeline(own->source) ? own->steps : NULL;
  if (!source)
    return NULL;
  guint warnings = session->warnings->len;
  session_use_settings_of(session, NULL);
  g_autoptr(Plan) plan = source->run_line ? run_line_plan(session, source, steps, error)
                                          : plan_new(source, MODULE_OP, steps);
  g_ptr_array_set_size(session->warnings, (int)warnings);
  // Tests of upstream passes use ops of MLIR's test dialect only as things that have effects.
  if (plan && !host_config()->tool && !session->settings.allow_unregistered &&
      span_find(span_of_bytes(source->bytes), "\"test.")) {
    session_use_settings_of(session, NULL);
    source->settings = source->settings ?: json_object();
    json_object_set_new(source->settings, "allow-unregistered-dialect", json_string("on"));
    session_use_settings_of(session, source);
  }
  if (plan && !plan_length(plan))
    fail(error, FAILURE_UNSUPPORTED, "it runs no pass");
  return !*error && engine_reach(session->engine, plan, 0, error) ? g_steal_pointer(&plan) : NULL;
}

static Source *read_source(Session *session, const char *path, SourceChoice choice,
                           GError **error) {
  g_autofree char *stamp = NULL;
  g_autoptr(GBytes) file = session_read_file(session, path, &stamp, error);
  bool is_stdin = strcmp(path, "-") == 0;
  return file ? choose_source(session, file, is_stdin ? "<stdin>" : path, is_stdin ? NULL : path,
                              stamp, choice, error)
              : NULL;
}

/// A reproducer's pipeline is rooted on its outermost name, if the file holds just such an op.
static Plan *rooted_for(Session *session, const Plan *plan, const char *pipeline) {
  g_autofree char *root = g_strstrip(g_strndup(pipeline, strcspn(pipeline, "(")));
  if (strcmp(root, ANY_OP) == 0)
    return plan_new(plan->source, ANY_OP, NULL);
  if (strchr(root, '.') && strcmp(root, MODULE_OP) != 0) {
    g_autoptr(Plan) rooted = plan_new(plan->source, root, NULL);
    g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "parsing", 0);
    g_autoptr(GError) failure = NULL;
    const Census *census = engine_census(session->engine, rooted, 0, &failure);
    if (census && g_strcmp0(census->root, root) == 0)
      return g_steal_pointer(&rooted);
  }
  return plan_new(plan->source, MODULE_OP, NULL);
}

static void take_reproducer(Session *session, Plan **plan, const Census *census) {
  const char *pipeline = census->reproducer;
  if (!pipeline)
    return;
  g_autoptr(Plan) rooted = rooted_for(session, *plan, pipeline);
  g_autoptr(GError) failure = NULL;
  g_autoptr(GPtrArray) steps = session_read_steps(session, pipeline, rooted->anchor, &failure);
  if (!steps) {
    session_warn(session, "the module is loaded without the reproducer's pipeline: %s",
                 failure->message);
    return;
  }
  plan_replace(plan, plan_splice(rooted, 1, 0, steps));
  if (census->reproducer_is_unverified && session->settings.verifier)
    session_warn(session,
                 "the reproducer was made with the verifier off; `verifier off` does the same");
}

static Plan *plan_with_source(Session *session, const Source *source, bool reloading,
                              GError **error) {
  const Plan *old = session->plan;
  g_autoptr(Plan) plan =
      plan_new(source, old->anchor, source_takes_pipeline(old->source) ? old->steps : NULL);
  // The steps that an edit stood for come back with the file.
  if (reloading && source != old->source && old->source->absorbed)
    plan_replace(&plan, plan_splice(plan, 1, 0, old->source->absorbed));
  session_use_settings_of(session, source);
  if (reloading && source->choice.run)
    return run_line_parse_test(session, plan, error) ? g_steal_pointer(&plan) : NULL;
  bool validates = session->settings.validate;
  g_auto(QuietScope) quiet =
      validates ? (QuietScope){0} : engine_begin_quiet(session->engine, "parsing", 0);
  g_autoptr(GError) failure = NULL;
  const Census *parsed = session_parse(session, plan, &failure);
  if (!parsed && !validates && failure_kind(failure) != FAILURE_INTERRUPTED)
    return g_steal_pointer(&plan);
  if (!parsed) {
    fail_with(error, &failure);
    return NULL;
  }
  g_autoptr(Census) census = record_copy(Census_type(), parsed);
  if (!reloading)
    take_reproducer(session, &plan, census);
  return g_steal_pointer(&plan);
}

static bool adopt(Session *session, Source *source, bool reloading, GError **error) {
  if (!session_refresh_host(session, error))
    return false;
  engine_forget_readers(session->engine, true);

  g_autoptr(Plan) plan = provider_chosen(source->choice) ? provider_open(source, error)
                         : source->choice.run && !reloading
                             ? run_line_plan(session, source, NULL, error)
                             : plan_with_source(session, source, reloading, error);
  if (!plan)
    session_use_settings_of(session, session->plan->source);
  else if (!reloading || source != session->plan->source)
    session_commit(session, plan);
  return plan;
}

bool session_load_file(Session *session, const char *path, SourceChoice choice, GError **error) {
  g_autoptr(Source) source = read_source(session, path, choice, error);
  return source && adopt(session, source, false, error);
}

bool session_load_text(Session *session, Span text, const char *file, SourceChoice choice,
                       GError **error) {
  g_autoptr(GBytes) bytes = span_to_bytes(text);
  const char *path = file && !(*file == '<' && g_str_has_suffix(file, ">")) ? file : NULL;
  if (path)
    session_note_input(session, path);
  g_autoptr(Source) source =
      choose_source(session, bytes, file ?: "<input>", path, NULL, choice, error);
  return source && adopt(session, source, false, error);
}

bool session_reload(Session *session, GError **error) {
  g_autoptr(Source) old = source_ref(session->plan->source);
  if (!old->path && !source_takes_pipeline(old))
    return true;
  bool stays = !old->path || source_as_loaded(old)->is_from_pipe ||
               (old->origin && session_file_is_as_loaded(session, old));
  g_autoptr(Source) source =
      stays ? source_ref(old) : read_source(session, old->path, old->choice, error);
  if (!source)
    return false;
  if (source != old) {
    source->settings = json_incref(old->settings);
    source->tool_flags = g_strdupv(old->tool_flags);
  }
  if (!session_refresh_host(session, error) || !session_reload_definitions(session, error) ||
      !adopt(session, source, true, error))
    return false;
  if (old->origin && old->path && stays)
    session_warn(session, "%s has not changed, so %s stays; `undo` goes back to the file",
                 old->path, old->name);
  else if (old->origin && !stays)
    session_warn(session,
                 "%s takes the place of %s, with the %u step%s before that; `undo` brings %s back",
                 old->path, old->name, old->absorbed->len, PLURAL(old->absorbed->len), old->name);
  return true;
}
