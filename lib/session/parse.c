#include "lib/session/parse.h"

#include <signal.h>
#include <stdlib.h>

#include "lib/irtext/bytecode.h"
#include "lib/lit/text/parts.h"
#include "lib/pipeline/host.h"
#include "lib/support/regex.h"

static bool looks_like_llvm_ir(Span text) {
  Span line;
  for (int count = 0; count < 50 && span_next_line(&text, &line); count++)
    EACH_STRING (start, STRINGS("BC\xc0\xde", "; ModuleID", "source_filename", "target datalayout",
                                "target triple", "define ", "declare "))
      if (span_starts_with(line, start))
        return true;
  return false;
}

static bool lacks_dialect(const char *cause) {
  return regex_matches("unregistered dialect|' not found for custom op|^dialect '.*' is unknown",
                       cause);
}

static void advise_on_dialect(GError **error) {
  if (host_config()->tool)
    failure_advise(error,
                   "that dialect is not loaded in %s: give --opt the *-opt program of the "
                   "project that has it",
                   host_config()->tool);
  else
    failure_advise(error, "that dialect is not loaded: use --load-dialect-plugin, --irdl-file or "
                          "--opt TOOL, or for generic form --allow-unregistered-dialect");
}

static void advise_on_bytecode(const Source *source, GError **error) {
  int writer = bytecode_release(span_of_bytes(source->bytes));
  long own = strtol(MLIRSH_MLIR_VERSION, NULL, 10);
  if (writer && writer != own)
    failure_advise(error,
                   "MLIR %d wrote it, which is %s than mlirsh's own; open it with --opt and the "
                   "*-opt program that wrote it, or have that program print it as text",
                   writer, writer > own ? "newer" : "older");
  else if (!lacks_dialect(failure_detail(*error)->cause))
    failure_advise(error, "it may be truncated or damaged; if it is from a newer MLIR or another "
                          "project, open it with --opt and the *-opt program that wrote it");
}

static void advise_on_text(const Source *source, GError **error) {
  Span text = span_of_bytes(source->bytes);
  int parts = lit_part_count(text);
  if (looks_like_llvm_ir(text))
    failure_advise(error, "this is LLVM IR; mlir-translate --import-llvm turns it into MLIR");
  else if (span_find(text, "IR Dump After") || span_find(text, "IR Dump Before"))
    failure_advise(error, "this is a log of IR dumps; open it with load --log");
  else if (parts > 1)
    failure_advise(
        error, "it is a split file of %d parts; load one with --chunk K, or as FILE:LINE", parts);
  else if (!source->origin && !lacks_dialect(failure_detail(*error)->cause))
    failure_advise(error, "correct it and load it again; if it is for another version of MLIR, "
                          "give --opt an *-opt program of that version");
}

static bool parses_unverified(Session *session, const Source *source) {
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "parsing again", 0);
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  ParseRequest request = {.bytes = span_of_bytes(source->bytes)};
  return engine_ask(session->engine, &QUESTION(parse_unverified, NULL, 0, &request), &reply,
                    &failure);
}

static void advise_on_crash(Session *session, const Source *source, GError **error) {
  if (parses_unverified(session, source))
    failure_advise(error,
                   "%s parses, but the verifier crashed on it; look for IR that is invalid in a "
                   "way that MLIR does not expect, such as an op that uses its own result",
                   source->name);
  else if (source_is_bytecode(source))
    advise_on_bytecode(source, error);
  else if (failure_detail(*error)->signal == SIGSEGV)
    failure_advise(error, "MLIR's parser does that when nesting is thousands of levels deep");
}

const Census *session_parse(Session *session, const Plan *plan, GError **error) {
  const Census *census = engine_census(session->engine, plan, 0, error);
  if (census)
    return census;
  if (failure_kind(*error) == FAILURE_CRASH)
    advise_on_crash(session, plan->source, error);
  if (failure_kind(*error) != FAILURE_PARSE)
    return NULL;
  if (source_is_bytecode(plan->source))
    advise_on_bytecode(plan->source, error);
  else
    advise_on_text(plan->source, error);
  if (lacks_dialect(failure_detail(*error)->cause))
    advise_on_dialect(error);
  return NULL;
}
