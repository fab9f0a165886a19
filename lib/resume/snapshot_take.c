// The part of snapshot.h that writes.
#include "lib/resume/snapshot.h"
#include "lib/session/files.h"
#include "lib/support/json.h"

json_t *snapshot_escape(const char *text) {
  g_autofree char *escaped = text ? g_strescape(text, "\"") : NULL;
  return escaped ? json_string(escaped) : NULL;
}

json_t *snapshot_escape_all(const char *const *texts) {
  json_t *array = texts ? json_array() : NULL;
  EACH_STRING (text, texts)
    json_array_append_new(array, snapshot_escape(text));
  return array;
}

/// What plans share is written once, in a table, and they give its place there.
typedef struct {
  TextNamer name_text;
  void *data;
  GHashTable *places; // By address.
  json_t *sources;
  json_t *definitions;
  json_t *lent_settings;
} Taker;

static json_t *place_of(const Taker *taker, const void *shared) {
  gpointer place = NULL;
  return g_hash_table_lookup_extended(taker->places, shared, NULL, &place)
             ? json_integer(GPOINTER_TO_INT(place))
             : NULL;
}

static json_t *add_to_table(const Taker *taker, json_t *table, const void *shared, json_t *row) {
  g_hash_table_insert(taker->places, (gpointer)shared, GINT_TO_POINTER(json_array_size(table)));
  json_array_append_new(table, row);
  return place_of(taker, shared);
}

static json_t *take_text(const Taker *taker, GBytes *text, const Source *file_of) {
  return text ? json_string(taker->name_text(text, file_of, taker->data)) : NULL;
}

static json_t *take_steps(const GPtrArray *steps) {
  json_t *texts = json_array();
  EACH (const Step, step, steps)
    json_array_append_new(texts, snapshot_escape(step->text));
  return texts;
}

static json_t *take_lent_settings(const Taker *taker, json_t *settings) {
  if (!settings)
    return NULL;
  return place_of(taker, settings)
             ?: add_to_table(taker, taker->lent_settings, settings, json_copy(settings));
}

static json_t *take_source(const Taker *taker, const Source *source) {
  json_t *place = source ? place_of(taker, source) : NULL;
  if (!source || place)
    return place;
  json_t *row = json_pack("{si si sb sb}", "chunk", source->choice.chunk, "run", source->choice.run,
                          "log", source->choice.log, "piped", source->is_from_pipe);
  json_object_set_new(row, "recorded", source->choice.recorded ? json_true() : NULL);
  json_object_set_new(row, "name", snapshot_escape(source->name));
  json_object_set_new(row, "path", snapshot_escape(source->path));
  json_object_set_new(row, "stamp", snapshot_escape(source->stamp));
  json_object_set_new(row, "file", take_text(taker, source->file, source));
  json_object_set_new(row, "text", take_text(taker, source->bytes, NULL));
  json_object_set_new(row, "run-line", snapshot_escape(source->run_line));
  json_object_set_new(row, "tool-flags",
                      snapshot_escape_all((const char *const *)source->tool_flags));
  json_object_set_new(row, "settings", take_lent_settings(taker, source->settings));
  json_object_set_new(row, "origin", take_source(taker, source->origin));
  json_object_set_new(row, "absorbed", source->absorbed ? take_steps(source->absorbed) : NULL);
  return add_to_table(taker, taker->sources, source, row);
}

static json_t *take_definition(const Taker *taker, const PassEntry *entry) {
  const char *kind = entry->is_pipeline                      ? "pipeline"
                     : entry->origin == PASS_DEFINED_PROGRAM ? "program"
                                                             : "script";
  return place_of(taker, entry)
             ?: add_to_table(taker, taker->definitions, entry,
                             json_pack("{ss so so*}", "name", entry->name, kind,
                                       snapshot_escape(entry->body), "path",
                                       snapshot_escape(entry->path)));
}

static json_t *take_plan(const Taker *taker, const Plan *plan) {
  if (!plan)
    return NULL;
  json_t *definitions = json_array();
  EACH (const PassEntry, entry, plan->definitions)
    json_array_append_new(definitions, take_definition(taker, entry));
  return json_pack("{so* so so* so}", "source", take_source(taker, plan->source), "anchor",
                   snapshot_escape(plan->anchor), "steps",
                   source_takes_pipeline(plan->source) ? take_steps(plan->steps) : NULL,
                   "definitions", definitions);
}

static json_t *take_settings(const Settings *settings) {
  json_t *values = json_object();
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *value = setting_get(settings, info);
    g_autofree char *usual = setting_get(&settings_defaults, info);
    if (strcmp(value, usual) != 0)
      json_object_set_new(values, info->name, json_string(value));
  }
  return values;
}

static void take_file(const char *path, const FileHistory *history, void *files) {
  json_array_append_new(files, json_pack("{so sb ss* sb}", "path", snapshot_escape(path), "input",
                                         history->is_input, "written", history->written, "in-part",
                                         history->keeps_foreign_bytes));
}

/// What `print failed`, `reduce` and `edit` go back to.
static void take_unfinished(const Taker *taker, const Session *session, json_t *snapshot) {
  if (session->failure)
    json_object_set_new(snapshot, "failure",
                        json_pack("{so so sb}", "error", failure_to_json(session->failure), "plan",
                                  take_plan(taker, session->failed_plan), "is-latest",
                                  session->failed_from == session->plan));
  const Standard *standard = session->last_check ? &session->last_check->standard : NULL;
  if (standard)
    json_object_set_new(
        snapshot, "check",
        json_pack("{so* so* so* so*}", "function", snapshot_escape(session->last_check->function),
                  "arguments", snapshot_escape_all(session->last_check->literals), "expect",
                  standard->files ? snapshot_escape_all(standard->files) : NULL, "tolerances",
                  standard->is_chosen ? json_pack("[ff]", standard->absolute, standard->relative)
                                      : NULL));
  if (session->rejected_base)
    json_object_set_new(snapshot, "rejected-edit",
                        json_pack("{so so}", "plan", take_plan(taker, session->rejected_base),
                                  "text", take_text(taker, session->rejected_text, NULL)));
}

json_t *snapshot_take(Session *session, TextNamer name_text, void *data) {
  g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);
  Taker taker = {.name_text = name_text,
                 .data = data,
                 .places = places,
                 .sources = json_array(),
                 .definitions = json_array(),
                 .lent_settings = json_array()};
  json_t *snapshot =
      json_pack("{si so so so}", "format", SNAPSHOT_FORMAT, "sources", taker.sources, "definitions",
                taker.definitions, "lent-settings", taker.lent_settings);
  json_object_set_new(snapshot, "plan", take_plan(&taker, session->plan));
  json_t *marks = json_object(), *files = json_array();
  g_autoptr(GPtrArray) names = session_mark_names(session);
  EACH (const char, name, names)
    json_object_set_new(marks, name, take_plan(&taker, session_find_mark(session, name, NULL)));
  json_object_set_new(snapshot, "marks", marks);
  take_unfinished(&taker, session, snapshot);
  json_object_set_new(snapshot, "settings", take_settings(&session->settings));
  if (session->source_settings)
    json_object_set_new(snapshot, "own-settings", json_copy(session->user_settings));
  json_object_set_new(snapshot, "debug", json_deep_copy(session->debug_frames));
  json_object_set_new(snapshot, "ir-printing", json_copy(session->ir_printing));
  session_each_file(session, take_file, files);
  json_object_set_new(snapshot, "files", files);
  return snapshot;
}
