#include "repl/view/output.h"

#include <errno.h>
#include <unistd.h>

#include "lib/protocol/diagnostics.h"
#include "lib/support/error.h"
#include "lib/support/file.h"
#include "lib/support/json.h"
#include "repl/view/progress.h"
#include "repl/view/terminal.h"
#include "repl/view/views.h"

enum { DIRECT_WRITE = 1 << 16 };

static struct {
  OutputFormat format;
  const Settings *settings;
  bool out_terminal;
  bool err_terminal;
  bool interactive;
  bool color_wanted;
  GString *text; // Standard output that is not written yet.
  GString *log;  // Standard error, likewise.
  json_t *result;
  json_t *diagnostics;
  int write_error;
  bool is_closed; // Whoever read standard output has gone.
  int captures;
} state;

void output_init(OutputFormat format, const Settings *settings) {
  state.format = format;
  state.settings = settings;
  state.out_terminal = format == OUTPUT_TEXT && isatty(STDOUT_FILENO);
  state.err_terminal = format == OUTPUT_TEXT && isatty(STDERR_FILENO);
  state.color_wanted = terminal_is_capable() && !*(g_getenv("NO_COLOR") ?: "");
  state.text = g_string_new(NULL);
  state.log = g_string_new(NULL);
  state.result = json_object();
  state.diagnostics = json_array();
}

OutputFormat output_format(void) {
  return state.format;
}

bool output_is_terminal(void) {
  return state.out_terminal && !state.captures;
}

bool output_errors_on_terminal(void) {
  return state.err_terminal;
}

void output_set_interactive(bool interactive) {
  state.interactive = interactive;
}

static bool colored(bool terminal) {
  if (state.format != OUTPUT_TEXT || state.settings->color != SETTING_AUTO)
    return state.format == OUTPUT_TEXT && state.settings->color;
  return terminal && state.color_wanted;
}

bool output_is_colored(void) {
  return colored(state.out_terminal) && !state.captures;
}

static bool write_stream(int fd, Span bytes) {
  if (!bytes.length)
    return true;
  g_auto(ProgressPause) pause = progress_pause();
  if (fd == STDERR_FILENO || state.out_terminal)
    progress_note_output(bytes);
  bool ok = file_write_fd(fd, bytes);
  state.is_closed |= !ok && errno == EPIPE && fd == STDOUT_FILENO;
  return ok;
}

static void write_out(Span bytes) {
  if (!state.write_error && !write_stream(STDOUT_FILENO, bytes) && !state.is_closed)
    state.write_error = errno;
}

bool output_is_closed(void) {
  return state.is_closed;
}

bool output_goes_to(const char *path) {
  // Under --json, what is sent to /dev/null must not come back in the record.
  return file_is_open_as(path, STDOUT_FILENO) && strcmp(path, "/dev/null") != 0;
}

void output_flush(void) {
  if (state.format != OUTPUT_TEXT || state.captures)
    return;
  write_out((Span){state.text->str, state.text->len});
  g_string_truncate(state.text, 0);
}

static void flush_log(void) {
  if (state.format != OUTPUT_TEXT)
    return;
  output_flush();
  write_stream(STDERR_FILENO, span_of_string(state.log));
  g_string_truncate(state.log, 0);
}

GString *output_begin_capture(void) {
  output_flush();
  state.captures++;
  GString *outer = state.text;
  state.text = g_string_new(NULL);
  return outer;
}

GString *output_end_capture(GString *outer) {
  state.captures--;
  GString *captured = state.text;
  state.text = outer;
  return captured;
}

void output_text(Style style, Span text) {
  style_append(state.text, text, style, output_is_colored());
}

void output_printf(Style style, const char *format, ...) {
  FORMATTED(text, format);
  output_text(style, span_of(text));
}

void output_wrapped(Style style, int column, int indent, const char *text) {
  g_autofree char *wrapped = output_is_terminal() ? terminal_wrap(text, column, indent) : NULL;
  output_printf(style, "%s\n", wrapped ?: text);
}

void output_bytes(Span bytes) {
  if (output_is_terminal()) {
    output_text(STYLE_PLAIN, bytes);
  } else if (state.format == OUTPUT_TEXT && !state.captures && bytes.length > DIRECT_WRITE) {
    output_flush();
    write_out(bytes);
  } else {
    text_append(bytes, state.text);
  }
}

void output_ir(Span ir) {
  if (output_is_colored())
    style_append_ir(state.text, ir);
  else
    output_bytes(ir);
}

void output_result(const char *key, json_t *value) {
  json_object_set_new(state.result, key, value);
}

void output_report(Style style, const char *format, ...) {
  FORMATTED(text, format);
  style_append(state.log, span_of(text), style, colored(state.err_terminal));
  if (g_str_has_suffix(text, "\n"))
    flush_log();
}

void output_confirm(const char *format, ...) {
  FORMATTED(text, format);
  g_autofree char *wrapped = state.interactive ? terminal_wrap(text, 0, 2) : NULL;
  if (wrapped)
    output_report(STYLE_FAINT, "%s\n", wrapped);
}

static void show_diagnostic(json_t *record, const Source *source) {
  if (state.format == OUTPUT_TEXT)
    diagnostic_append(state.log, record, source, colored(state.err_terminal));
  else
    json_array_append(state.diagnostics, record);
}

static void show_message(const char *severity, const char *message) {
  g_autofree char *wrapped =
      state.err_terminal
          ? terminal_wrap(message, (int)(state.log->len + strlen(severity) + strlen(": ")), 2)
          : NULL;
  g_autoptr(json_t) record = json_pack("{ss so s[]}", "severity", severity, "message",
                                       json_text(wrapped ?: message), "notes");
  show_diagnostic(record, NULL);
  flush_log();
}

void output_message(const char *severity, const char *format, ...) {
  FORMATTED(message, format);
  g_autofree char *readable = text_abridge(message);
  show_message(severity, readable);
}

void output_failure(const GError *failure, const char *where) {
  g_autofree char *prefix = where ? g_strconcat(where, ": ", NULL) : g_strdup("");
  if (state.format != OUTPUT_TEXT) {
    output_report(STYLE_PLAIN, "%serror: %s\n", prefix, failure->message);
    return;
  }
  output_report(STYLE_STRONG, "%s", prefix);
  show_message("error", failure->message);
}

void output_job_log(Span lines, const Source *source, void *unused G_GNUC_UNUSED) {
  json_t *record = NULL;
  for (Span text; diagnostics_next(&lines, &text, &record); json_decref(record)) {
    text_append_visible(state.log, text);
    if (record)
      show_diagnostic(record, source);
  }
  if (state.log->len && state.log->str[state.log->len - 1] != '\n')
    g_string_append_c(state.log, '\n');
  flush_log();
}

void output_progress(const char *text, void *unused G_GNUC_UNUSED) {
  progress_describe(text);
}

void output_begin_command(const char *line) {
  if (isatty(STDERR_FILENO) && terminal_is_capable() && state.format != OUTPUT_MCP)
    progress_begin(line, colored(true));
}

bool output_end_command(GError **error) {
  progress_end();
  if (state.interactive && output_is_terminal() && state.settings->pager &&
      terminal_page((Span){state.text->str, state.text->len}))
    g_string_truncate(state.text, 0);
  output_flush();
  if (state.format == OUTPUT_TEXT)
    json_object_clear(state.result);
  errno = state.write_error;
  state.write_error = 0;
  return !errno || fail_errno(error, "write to standard output");
}

json_t *output_take_record(void) {
  json_t *record = json_pack("{so so so so}", "output", json_span(span_of_string(state.text)),
                             "result", state.result, "diagnostics", state.diagnostics, "log",
                             json_span(span_of_string(state.log)));
  g_string_truncate(state.text, 0);
  g_string_truncate(state.log, 0);
  state.result = json_object();
  state.diagnostics = json_array();
  return record;
}

bool output_json_line(const json_t *json, GError **error) {
  g_autofree char *line = json_to_line(json);
  size_t length = strlen(line);
  line[length] = '\n';
  return write_stream(STDOUT_FILENO, (Span){line, length + 1}) ||
         fail_errno(error, "write to standard output");
}
