// Failures: a GError whose code says what kind of thing went wrong, and where in the pipeline.
#ifndef MLIRSH_SUPPORT_ERROR_H
#define MLIRSH_SUPPORT_ERROR_H

#include "lib/support/base.h"

typedef enum {
  FAILURE_USAGE,       ///< The command, or a name in it, is wrong.
  FAILURE_IO,          ///< A file, pipe or process could not be used.
  FAILURE_PARSE,       ///< The IR does not parse or verify as loaded.
  FAILURE_PASS,        ///< A pass signalled failure.
  FAILURE_VERIFIER,    ///< A pass left invalid IR.
  FAILURE_CRASH,       ///< A job died of a signal or exited.
  FAILURE_TIMEOUT,     ///< A job passed `set timeout`.
  FAILURE_MEMORY,      ///< A job passed `set job-memory`.
  FAILURE_INTERRUPTED, ///< Ctrl-C.
  FAILURE_CHECK,       ///< An assertion, a comparison or a search came out negative.
  FAILURE_UNSUPPORTED, ///< The request makes sense but cannot be served here.
  FAILURE_DENIED,      ///< The MCP sandbox forbids it.
  FAILURE_STALE, ///< A checkpoint had other dialects loaded than the pipeline has. It is tried
                 ///< again.
} FailureKind;

/// Carried by every failure.
typedef struct {
  int step;         ///< The step that failed, or 0.
  int signal;       ///< What killed a crashed job, or 0.
  bool in_program;  ///< The job died in the user's program, and not in a pass or in MLIR.
  char pass[96];    ///< The pass that was running, or empty.
  char cause[256];  ///< The start of the first error diagnostic, or empty.
  bool overflowed;  ///< A crashed job ran out of stack.
  char stack[1536]; ///< The functions that it was in, one a line, the innermost first; or empty.
} FailureDetail;

/// Sets `error` and returns false.
bool fail(GError **error, FailureKind kind, const char *format, ...) G_GNUC_PRINTF(3, 4);

/// A usage failure that shows `text` with a caret under `length` bytes from `offset`.
bool fail_at(GError **error, const char *text, size_t offset, size_t length, const char *format,
             ...) G_GNUC_PRINTF(5, 6);

/// An I/O failure: "cannot ACTION: " and the meaning of errno.
bool fail_errno(GError **error, const char *action_format, ...) G_GNUC_PRINTF(2, 3);

/// Hands `failure` on to the caller and returns false.
bool fail_with(GError **error, GError **failure);

/// Adds a line of advice to a failure.
void failure_advise(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

FailureKind failure_kind(const GError *error);
const char *failure_kind_name(FailureKind kind);
FailureDetail *failure_detail(const GError *error);

/// Whether a pass is to blame: it failed, broke the IR, crashed, hung or ate the memory.
bool failure_is_from_pass(const GError *error);

json_t *failure_to_json(const GError *error);
GError *failure_from_json(const json_t *json);

#endif
