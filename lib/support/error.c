#include "lib/support/error.h"

#include <errno.h>

#include "lib/support/json.h"
#include "lib/support/text.h"

typedef FailureDetail MlirshErrorPrivate;

static void mlirsh_error_private_init(MlirshErrorPrivate *detail) {
  *detail = (FailureDetail){0};
}
static void mlirsh_error_private_clear(MlirshErrorPrivate *detail G_GNUC_UNUSED) {}
static void mlirsh_error_private_copy(const MlirshErrorPrivate *from, MlirshErrorPrivate *to) {
  *to = *from;
}
GQuark mlirsh_error_quark(void);
G_DEFINE_EXTENDED_ERROR(MlirshError, mlirsh_error)

static const char *const kind_names[] = {
    "usage",  "io",          "parse", "pass",        "verifier", "crash", "timeout",
    "memory", "interrupted", "check", "unsupported", "denied",   "stale",
};

bool fail(GError **error, FailureKind kind, const char *format, ...) {
  FORMATTED(message, format);
  g_autofree char *readable = text_abridge(message);
  g_set_error_literal(error, mlirsh_error_quark(), (int)kind, readable);
  return false;
}

bool fail_at(GError **error, const char *text, size_t offset, size_t length, const char *format,
             ...) {
  FORMATTED(message, format);
  // Show the line that holds the word, cut down to what fits around it.
  const char *word = text + offset, *start = word, *end = word;
  for (int shown = 0; start > text && start[-1] != '\n' && shown < 50; shown++)
    start = g_utf8_find_prev_char(text, start) ?: text;
  for (int shown = 0; *end && *end != '\n' && shown < 70; shown++)
    end = g_utf8_find_next_char(end, NULL);
  const char *before = start > text && start[-1] != '\n' ? "..." : "";
  g_autofree char *line = g_strdelimit(g_strndup(start, end - start), "\t", ' ');
  long width = g_utf8_strlen(word, MIN((gssize)length, end - word));
  g_autofree char *tail = g_strnfill(MAX(width, 1) - 1, '~');
  return fail(error, FAILURE_USAGE, "%s\n  %s%s%s\n  %*s^%s", message, before, line,
              *end && *end != '\n' ? "..." : "",
              (int)(strlen(before) + g_utf8_strlen(start, word - start)), "", tail);
}

bool fail_errno(GError **error, const char *action_format, ...) {
  const char *reason = g_strerror(errno);
  FORMATTED(action, action_format);
  return fail(error, FAILURE_IO, "cannot %s: %s", action, reason);
}

bool fail_with(GError **error, GError **failure) {
  g_propagate_error(error, g_steal_pointer(failure));
  return false;
}

void failure_advise(GError **error, const char *format, ...) {
  if (!error || !*error)
    return;
  FORMATTED(advice, format);
  g_autofree char *message = (*error)->message;
  (*error)->message = g_strconcat(message, "\n", advice, NULL);
}

FailureKind failure_kind(const GError *error) {
  return (FailureKind)error->code;
}

const char *failure_kind_name(FailureKind kind) {
  return kind_names[kind];
}

FailureDetail *failure_detail(const GError *error) {
  return mlirsh_error_get_private(error);
}

bool failure_is_from_pass(const GError *error) {
  return failure_detail(error)->step > 0 && failure_kind(error) >= FAILURE_PASS &&
         failure_kind(error) <= FAILURE_MEMORY;
}

json_t *failure_to_json(const GError *error) {
  const FailureDetail *detail = failure_detail(error);
  json_t *json = json_pack("{ss so}", "kind", failure_kind_name(failure_kind(error)), "message",
                           json_text(error->message));
  if (detail->step)
    json_object_set_new(json, "step", json_integer(detail->step));
  if (detail->signal)
    json_object_set_new(json, "signal", json_integer(detail->signal));
  if (*detail->pass)
    json_object_set_new(json, "pass", json_text(detail->pass));
  if (*detail->cause)
    json_object_set_new(json, "cause", json_text(detail->cause));
  if (*detail->stack) {
    g_auto(GStrv) names = g_strsplit(detail->stack, "\n", -1);
    json_t *stack = json_array();
    EACH_STRING (name, names)
      json_array_append_new(stack, json_text(name));
    json_object_set_new(json, "stack", stack);
  }
  return json;
}

GError *failure_from_json(const json_t *json) {
  FailureKind kind = FAILURE_USAGE;
  for (size_t i = 0; i < G_N_ELEMENTS(kind_names); i++)
    if (g_strcmp0(kind_names[i], json_get_string(json, "kind")) == 0)
      kind = (FailureKind)i;
  GError *error =
      g_error_new_literal(mlirsh_error_quark(), (int)kind, json_get_string(json, "message") ?: "");
  FailureDetail *detail = failure_detail(error);
  detail->step = json_get_int(json, "step");
  detail->signal = json_get_int(json, "signal");
  g_strlcpy(detail->pass, json_get_string(json, "pass") ?: "", sizeof detail->pass);
  g_strlcpy(detail->cause, json_get_string(json, "cause") ?: "", sizeof detail->cause);
  g_autofree const char **names = json_to_strings(json_object_get(json, "stack"));
  g_autofree char *stack = g_strjoinv("\n", (char **)names);
  g_strlcpy(detail->stack, stack, sizeof detail->stack);
  return error;
}
