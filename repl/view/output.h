// Everything that a command says. As text it goes to the two standard streams; as JSON it is
// gathered into one record for the command.
#ifndef MLIRSH_REPL_VIEW_OUTPUT_H
#define MLIRSH_REPL_VIEW_OUTPUT_H

#include "lib/pipeline/settings.h"
#include "lib/pipeline/source.h"
#include "repl/view/style.h"

typedef enum { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_MCP } OutputFormat;

void output_init(OutputFormat format, const Settings *settings);
OutputFormat output_format(void);

/// Whether a person reads standard output, as they do standard error.
bool output_is_terminal(void);
bool output_errors_on_terminal(void);

/// Whether a path names the file that standard output goes to, as /dev/stdout does.
bool output_goes_to(const char *path);
/// Whether the reader of standard output has gone, as `head` does. The shell then ends quietly.
bool output_is_closed(void);

/// Whether standard output is being coloured.
bool output_is_colored(void);

/// Turns on confirmations and the pager, for commands typed at the prompt.
void output_set_interactive(bool interactive);

/// What was asked for, on standard output.
void output_printf(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);
void output_text(Style style, Span text);

/// Ends a line that has reached `column` with a text, which on a terminal is broken between words.
void output_wrapped(Style style, int column, int indent, const char *text);

/// Off a terminal the bytes pass unchanged.
void output_bytes(Span bytes);
void output_ir(Span ir);

/// Shows what has been written so far, for results that come one at a time.
void output_flush(void);

/// Gathers standard output, as for a file, until output_end_capture is given what this returns.
GString *output_begin_capture(void);
GString *output_end_capture(GString *outer);

/// A field of the command's structured result. It takes the caller's reference.
void output_result(const char *key, json_t *value);

/// Reports such as timing, on standard error.
void output_report(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);

/// Says what a command did, but only at the prompt.
void output_confirm(const char *format, ...) G_GNUC_PRINTF(1, 2);

/// A message of the shell's own. `severity` is "warning" or "note".
void output_message(const char *severity, const char *format, ...) G_GNUC_PRINTF(2, 3);

/// An EngineObserver's two callbacks.
void output_job_log(Span lines, const Source *source, void *unused);
void output_progress(const char *text, void *unused);

/// `line` is what a terminal shows if the command takes long.
void output_begin_command(const char *line);

/// Writes out what is left. A write that failed becomes the command's failure.
bool output_end_command(GError **error);

/// Shows a failure. `where` is "SCRIPT:LINE" or null.
void output_failure(const GError *failure, const char *where);

/// What has been gathered: "output", "result", "diagnostics" and "log". It starts afresh.
json_t *output_take_record(void);

/// Writes one line of JSON to standard output.
bool output_json_line(const json_t *json, GError **error);

#endif
