#include "lib/worker/ir/diagnostic.h"

#include <mlir-c/Diagnostics.h>

#include "lib/support/json.h"
#include "lib/worker/ir/access.h"
#include "lib/worker/ir/walk.h"

/// "see current operation" can hold a whole function.
enum { MESSAGE_LINES = 24, MESSAGE_BYTES = 4000 };

static bool plain;
static GString *diverted;
static char diverted_cause[sizeof((JobStatus *)0)->cause];
static void (*error_listener)(const char *, void *);
static void *listener_data;

static json_t *texts; // By the name of their file.

void diagnostics_quote_from(const char *file, const char *text) {
  texts = texts ?: json_object();
  json_object_set_new(texts, file, json_text(text));
}

void diagnostics_write_plainly(void) {
  plain = true;
}

void diagnostics_divert(GString *records) {
  diverted = records;
  if (records)
    diverted_cause[0] = '\0';
}

bool diagnostics_verify_aside(MlirOperation op, GString *records) {
  diagnostics_divert(records);
  bool valid = mlirOperationVerify(op);
  diagnostics_divert(NULL);
  return valid;
}

bool diagnostics_verify_module_aside(Module *module, GString *records) {
  diagnostics_divert(records);
  bool valid = module->access->verify(module);
  diagnostics_divert(NULL);
  return valid;
}

const char *diagnostics_cause_aside(void) {
  return diverted_cause;
}

void diagnostics_listen(void (*listener)(const char *message, void *data), void *data) {
  error_listener = listener;
  listener_data = data;
}

static json_t *record_new(const char *severity, const char *message, MlirLocation location) {
  json_t *record = json_pack("{ss so}", "severity", severity, "message", json_text(message));
  MlirLocation position = location_position(location);
  if (!mlirLocationIsNull(position)) {
    Span file = mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(position));
    json_object_update_new(record,
                           json_pack("{so si si}", "file", json_span(file), "line",
                                     mlirLocationFileLineColRangeGetStartLine(position), "column",
                                     mlirLocationFileLineColRangeGetStartColumn(position)));
    const char *text = json_string_value(json_object_getn(texts, file.data, file.length));
    if (text) {
      Span line =
          span_lines(span_of(text), json_get_int(record, "line"), json_get_int(record, "line"));
      json_object_set_new(record, "quote", json_span(line));
    }
  }
  return record;
}

void diagnostics_abridge(GString *message) {
  size_t keep = MIN(MESSAGE_BYTES, span_lines(span_of(message->str), 1, MESSAGE_LINES).length);
  if (keep < message->len && g_str_has_prefix(message->str, "see "))
    g_string_append(g_string_truncate(message, keep), " ...");
}

static json_t *describe(MlirDiagnostic diagnostic) {
  g_autoptr(GString) message = g_string_new(NULL);
  mlirDiagnosticPrint(diagnostic, text_append, message);
  diagnostics_abridge(message);
  return record_new(
      STRINGS("error", "warning", "note", "remark")[mlirDiagnosticGetSeverity(diagnostic)],
      message->str, mlirDiagnosticGetLocation(diagnostic));
}

static char *record_line(const json_t *record) {
  g_autofree char *json = json_to_line(record);
  return g_strdup_printf("%c%s\n", DIAGNOSTIC_MARK, json);
}

static char *plain_line(const json_t *record) {
  return g_strdup_printf("%s:%d:%d: %s: %s\n", json_get_string(record, "file") ?: "<unknown>",
                         json_get_int(record, "line"), json_get_int(record, "column"),
                         json_get_string(record, "severity"), json_get_string(record, "message"));
}

/// To an op of an unknown dialect MLIR adds a note with every dialect that it knows.
static void drop_dialect_list(json_t *notes) {
  for (size_t i = json_array_size(notes); i-- > 0;) {
    const char *message = json_get_string(json_array_get(notes, i), "message");
    if (g_str_has_prefix(message, "Available dialects:") ||
        g_str_has_prefix(message, "Registered dialects:"))
      json_array_remove(notes, i);
  }
}

void diagnostics_report(const Module *module, json_t *record) {
  drop_dialect_list(json_object_get(record, "notes"));
  if (strcmp(json_get_string(record, "severity"), "error") == 0) {
    char *cause = diverted ? diverted_cause : module->status->cause;
    if (!*cause)
      g_strlcpy(cause, json_get_string(record, "message"), sizeof diverted_cause);
    if (error_listener && !diverted)
      error_listener(json_get_string(record, "message"), listener_data);
  }
  g_autofree char *line = plain ? plain_line(record) : record_line(record);
  if (diverted)
    g_string_append(diverted, line);
  else
    fputs(line, stderr);
}

void diagnostics_warn(const Module *module, MlirLocation location, const char *message) {
  g_autoptr(json_t) record = record_new("warning", message, location);
  json_object_set_new(record, "notes", json_array());
  diagnostics_report(module, record);
}

static MlirLogicalResult handle(MlirDiagnostic diagnostic, void *data) {
  const Module *module = data;
  g_autoptr(json_t) record = describe(diagnostic);
  json_t *notes = json_array();
  for (MlirLocation at = mlirDiagnosticGetLocation(diagnostic);
       mlirLocationIsACallSite(at) && json_array_size(notes) < 10;) {
    at = mlirLocationCallSiteGetCaller(at);
    json_array_append_new(notes, record_new("note", "called from", at));
  }
  for (intptr_t i = 0; i < mlirDiagnosticGetNumNotes(diagnostic); i++)
    json_array_append_new(notes, describe(mlirDiagnosticGetNote(diagnostic, i)));
  json_object_set_new(record, "notes", notes);
  diagnostics_report(module, record);
  return mlirLogicalResultSuccess();
}

void diagnostics_attach(Module *module) {
  mlirContextAttachDiagnosticHandler(module->context, handle, module, NULL);
}
