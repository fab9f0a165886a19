// The part of snapshot.h that reads.
#include "lib/load/providers.h"
#include "lib/pipeline/definitions.h"
#include "lib/pipeline/resolve.h"
#include "lib/resume/snapshot.h"
#include "lib/session/files.h"
#include "lib/support/json.h"

char *snapshot_unescape(const json_t *text) {
  return json_is_string(text) ? g_strcompress(json_string_value(text)) : NULL;
}

GStrv snapshot_unescape_all(const json_t *texts) {
  GStrv list = texts ? g_new0(char *, json_array_size(texts) + 1) : NULL;
  for (size_t i = 0; list && i < json_array_size(texts); i++)
    list[i] = snapshot_unescape(json_array_get(texts, i)) ?: g_strdup("");
  return list;
}

static char *text_at(const json_t *object, const char *key) {
  return snapshot_unescape(json_object_get(object, key));
}

typedef struct {
  Session *session;
  json_t *snapshot;
  TextFinder find_text;
  void *data;
  GPtrArray *sources;     // For each, a plan of it with the steps that it has by itself, or null.
  GPtrArray *definitions; // Null where one is damaged.
  bool is_whole;
} Restorer;

G_GNUC_PRINTF(2, 3) static void miss(Restorer *restorer, const char *format, ...) {
  FORMATTED(what, format);
  session_warn(restorer->session, "%s", what);
  restorer->is_whole = false;
}

static void *at_place(const GPtrArray *table, const json_t *place) {
  return json_is_integer(place) && (size_t)json_integer_value(place) < table->len
             ? table->pdata[json_integer_value(place)]
             : NULL;
}

static GPtrArray *restore_steps(Restorer *restorer, const json_t *texts) {
  GPtrArray *steps = steps_new();
  g_auto(GStrv) list = snapshot_unescape_all(texts);
  EACH_STRING (text, list) {
    g_autoptr(GPtrArray) one = steps_parse(text, NULL, NULL);
    if (one)
      steps_append(steps, one);
    else
      miss(restorer, "the saved step %s is damaged, and is left out", text);
  }
  return steps;
}

static GBytes *find_text(const Restorer *restorer, const json_t *name, const char *original) {
  return json_is_string(name)
             ? restorer->find_text(json_string_value(name), original, restorer->data)
             : NULL;
}

static Plan *restore_source(Restorer *restorer, const json_t *row) {
  g_autofree char *name = text_at(row, "name") ?: g_strdup("<input>");
  g_autofree char *path = text_at(row, "path");
  const json_t *file_name = json_object_get(row, "file"), *text_name = json_object_get(row, "text");
  g_autoptr(GBytes) file = find_text(restorer, file_name, path);
  GBytes *bytes = file && json_equal(file_name, text_name) ? g_bytes_ref(file)
                                                           : find_text(restorer, text_name, NULL);
  if (!bytes) {
    miss(restorer,
         "%s is missing: its saved copy is gone%s, so the steps and marks that used it have no "
         "module",
         name, file_name && path ? " and the file is not as it was loaded" : "");
    return NULL;
  }
  g_autoptr(Source) source = source_new(name, bytes);
  source->choice = (SourceChoice){.chunk = json_get_int(row, "chunk"),
                                  .run = json_get_int(row, "run"),
                                  .log = json_get_bool(row, "log"),
                                  .recorded = json_get_bool(row, "recorded")};
  if (source->choice.recorded)
    session_warn(restorer->session, "a recording is not saved; `reload` runs this again: %.*s",
                 SPAN_ARGS(span_of_bytes(bytes)));
  source->is_from_pipe = json_get_bool(row, "piped");
  source->stamp = text_at(row, "stamp");
  source->run_line = text_at(row, "run-line");
  source->tool_flags = snapshot_unescape_all(json_object_get(row, "tool-flags"));
  if (json_object_get(row, "settings"))
    source->settings = json_incref(json_array_get(
        json_object_get(restorer->snapshot, "lent-settings"), json_get_int(row, "settings")));
  const Plan *origin = at_place(restorer->sources, json_object_get(row, "origin"));
  if (origin) {
    source->origin = source_ref(origin->source);
    source->absorbed = restore_steps(restorer, json_object_get(row, "absorbed"));
  }
  if (file_name && !file)
    miss(restorer, "the other parts of %s are missing, so this one is no longer tied to the file",
         name);
  source->path = file || (origin && origin->source->path) ? g_steal_pointer(&path) : NULL;
  source->file = g_steal_pointer(&file);
  g_autoptr(GError) failure = NULL;
  Plan *plan = provider_open(source, &failure);
  if (!plan)
    miss(restorer, "%s", failure->message);
  return plan;
}

static PassEntry *restore_definition(Restorer *restorer, const json_t *row) {
  PassOrigin origin = json_object_get(row, "pipeline")  ? PASS_DEFINED_PIPELINE
                      : json_object_get(row, "program") ? PASS_DEFINED_PROGRAM
                                                        : PASS_DEFINED_SCRIPT;
  const char *name = json_get_string(row, "name");
  g_autofree char *body = text_at(row, "pipeline") ?: text_at(row, "program") ?: text_at(row, "script");
  g_autofree char *path = text_at(row, "path");
  g_autoptr(GPtrArray) steps =
      body && origin == PASS_DEFINED_PIPELINE ? steps_parse(body, NULL, NULL) : NULL;
  if (name && body && (steps || origin != PASS_DEFINED_PIPELINE))
    return definition_new(name, origin, body, path);
  miss(restorer, "the saved definition of %s is damaged, and is left out", name ?: "a pass");
  return NULL;
}

static Plan *restore_plan(Restorer *restorer, const json_t *row) {
  const Plan *bare = at_place(restorer->sources, json_object_get(row, "source"));
  g_autofree char *anchor = text_at(row, "anchor");
  g_autoptr(GPtrArray) steps = restore_steps(restorer, json_object_get(row, "steps"));
  if (bare)
    steps_append(steps, bare->steps);
  Plan *plan = plan_new(bare ? bare->source : NULL, anchor ?: MODULE_OP, steps);
  const json_t *places = json_object_get(row, "definitions");
  for (size_t i = 0; i < json_array_size(places); i++) {
    const PassEntry *entry = at_place(restorer->definitions, json_array_get(places, i));
    if (entry)
      plan_replace(&plan, plan_with_definition(plan, entry));
  }
  return plan;
}

static void restore_settings(Restorer *restorer) {
  Session *session = restorer->session;
  json_t *values = json_object_get(restorer->snapshot, "settings"), *value = NULL;
  const char *name = NULL;
  session->settings = settings_defaults;
  json_object_foreach (values, name, value) {
    g_autoptr(GError) failure = NULL;
    const SettingInfo *info = setting_find(name, &failure);
    if (!info || !setting_set(&session->settings, info, json_string_value(value) ?: "", &failure))
      miss(restorer, "a saved setting is left out: %s", failure->message);
  }
  json_object_update(session->user_settings, json_object_get(restorer->snapshot, "own-settings"));
  json_array_clear(session->debug_frames);
  json_array_extend(session->debug_frames, json_object_get(restorer->snapshot, "debug"));
  json_decref(session->ir_printing);
  session->ir_printing = json_copy(json_object_get(restorer->snapshot, "ir-printing"));
}

static void restore_unfinished(Restorer *restorer) {
  Session *session = restorer->session;
  const json_t *failure = json_object_get(restorer->snapshot, "failure"),
               *check = json_object_get(restorer->snapshot, "check"),
               *edit = json_object_get(restorer->snapshot, "rejected-edit");
  if (failure) {
    g_autoptr(Plan) plan = restore_plan(restorer, json_object_get(failure, "plan"));
    g_autoptr(GError) error = failure_from_json(json_object_get(failure, "error"));
    if (plan->source)
      session_note_failure(session, plan, error);
    if (!json_get_bool(failure, "is-latest"))
      plan_replace(&session->failed_from, NULL);
  }
  if (check) {
    g_autofree char *function = text_at(check, "function");
    g_auto(GStrv) literals = snapshot_unescape_all(json_object_get(check, "arguments"));
    const json_t *expect = json_object_get(check, "expect"),
                 *tolerances = json_object_get(check, "tolerances");
    g_auto(GStrv) files = expect ? snapshot_unescape_all(expect) : NULL;
    Standard standard = {.files = (const char *const *)files,
                         .is_chosen = tolerances,
                         .absolute = json_number_value(json_array_get(tolerances, 0)),
                         .relative = json_number_value(json_array_get(tolerances, 1))};
    record_free(session->last_check);
    session->last_check =
        record_copy(CheckOrder_type(), &(CheckOrder){.function = function,
                                                     .literals = (const char *const *)literals,
                                                     .standard = standard});
  }
  GBytes *rejected = edit ? find_text(restorer, json_object_get(edit, "text"), NULL) : NULL;
  if (rejected) {
    session->rejected_text = rejected;
    session->rejected_base = restore_plan(restorer, json_object_get(edit, "plan"));
  } else if (edit) {
    miss(restorer, "the text of the rejected edit is missing");
  }
}

static void restore_files(const Restorer *restorer) {
  const json_t *files = json_object_get(restorer->snapshot, "files");
  for (size_t i = 0; i < json_array_size(files); i++) {
    const json_t *row = json_array_get(files, i);
    g_autofree char *path = text_at(row, "path");
    session_restore_file(restorer->session, path ?: "",
                         &(FileHistory){.is_input = json_get_bool(row, "input"),
                                        .written = (char *)json_get_string(row, "written"),
                                        .keeps_foreign_bytes = json_get_bool(row, "in-part")});
  }
}

static bool is_unknown(const Step *pass, void *unused G_GNUC_UNUSED) {
  return !catalog_find(pass->name);
}

static void warn_of_unknown_passes(Session *session) {
  for (int number = 1;
       source_takes_pipeline(session->plan->source) && number <= plan_length(session->plan);
       number++)
    if (step_any_pass(plan_step(session->plan, number), is_unknown, NULL))
      session_warn(session, "step %d, %s, cannot run: this shell has no such pass", number,
                   plan_step(session->plan, number)->text);
}

bool snapshot_restore(Session *session, json_t *snapshot, TextFinder finder, void *data) {
  g_autoptr(GPtrArray) sources = g_ptr_array_new();
  g_autoptr(GPtrArray) definitions = g_ptr_array_new();
  Restorer restorer = {.session = session,
                       .snapshot = snapshot,
                       .find_text = finder,
                       .data = data,
                       .sources = sources,
                       .definitions = definitions,
                       .is_whole = true};
  size_t index = 0;
  const char *name = NULL;
  json_t *row = NULL;
  json_array_foreach (json_object_get(snapshot, "sources"), index, row)
    g_ptr_array_add(sources, restore_source(&restorer, row));
  json_array_foreach (json_object_get(snapshot, "definitions"), index, row)
    g_ptr_array_add(definitions, restore_definition(&restorer, row));
  json_object_foreach (json_object_get(snapshot, "marks"), name, row)
    g_tree_replace(session->marks, g_strdup(name), restore_plan(&restorer, row));
  g_autoptr(Plan) present = restore_plan(&restorer, json_object_get(snapshot, "plan"));
  session_commit(session, present);
  restore_settings(&restorer);
  restore_unfinished(&restorer);
  restore_files(&restorer);
  warn_of_unknown_passes(session);
  for (guint i = 0; i < sources->len; i++)
    plan_replace((Plan **)&sources->pdata[i], NULL);
  for (guint i = 0; i < definitions->len; i++)
    g_clear_pointer((PassEntry **)&definitions->pdata[i], definition_unref);
  return restorer.is_whole;
}
