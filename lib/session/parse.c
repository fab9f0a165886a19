#include "lib/session/parse.h"

#include <signal.h>

#include "lib/lit/lit.h"

static bool looks_like_llvm_ir(Span text) {
  Span line;
  for (int count = 0; count < 50 && span_next_line(&text, &line); count++)
    EACH_STRING (start, STRINGS("BC\xc0\xde", "; ModuleID", "source_filename", "target datalayout",
                                "target triple", "define ", "declare "))
      if (span_starts_with(line, start))
        return true;
  return false;
}

static void advise_on_parse_failure(const Source *source, GError **error) {
  Span text = span_of_bytes(source->bytes);
  const char *cause = failure_detail(*error)->cause;
  int parts = source_is_bytecode(source) ? 1 : lit_part_count(text);
  if (looks_like_llvm_ir(text))
    failure_advise(error, "this is LLVM IR; mlir-translate --import-llvm turns it into MLIR");
  else if (span_find(text, "IR Dump After"))
    failure_advise(error, "this is a log of IR dumps; open it with load --log");
  else if (parts > 1)
    failure_advise(
        error, "it is a split file of %d parts; load one with --chunk K, or as FILE:LINE", parts);
  if (strstr(cause, "unregistered dialect") || strstr(cause, "' not found for custom op"))
    failure_advise(error, "that dialect is not loaded: use --load-dialect-plugin, --irdl-file or "
                          "--opt TOOL, or for generic form --allow-unregistered-dialect");
}

const Census *session_parse(Session *session, const Plan *plan, GError **error) {
  const Census *census = engine_census(session->engine, plan, 0, error);
  if (!census && failure_kind(*error) == FAILURE_PARSE)
    advise_on_parse_failure(plan->source, error);
  else if (!census && failure_detail(*error)->signal == SIGSEGV)
    failure_advise(
        error,
        "MLIR's parser does that when nesting is thousands of levels deep, or bytecode is damaged");
  return census;
}
