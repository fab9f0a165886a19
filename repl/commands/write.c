// Commands that write the module: print, emit and save.
#include <unistd.h>

#include "lib/exec/formats.h"
#include "lib/irtext/elided.h"
#include "lib/irtext/generic.h"
#include "lib/lit/lit.h"
#include "lib/session/files.h"
#include "lib/session/place.h"
#include "lib/support/file.h"
#include "repl/commands/commands.h"

/// Reads "A-B", "A-" or "A".
static bool parse_range(const char *text, int *first, int *last, GError **error) {
  g_auto(GStrv) ends = g_strsplit(text, "-", 2);
  if (ends[0] && text_to_int(ends[0], 1, G_MAXINT, first) &&
      ((ends[1] && !*ends[1]) || text_to_int(ends[1] ?: ends[0], *first, G_MAXINT, last)))
    return true;
  return fail(error, FAILURE_USAGE, "--lines takes a range such as 10-40, not '%s'", text);
}

/// A print that has the wanted part as it is, and long constants elided elsewhere; or null.
static GBytes *print_briefly(Session *session, Place place, PrintRequest request, int first,
                             int last) {
  if (request.style.elide_elements.given || (!request.symbol && last == G_MAXINT) ||
      !plan_can(place.plan, CAN_USE_DIALECTS) || !place_known_census(session, place))
    return NULL;
  request.style.elide_elements = (OptionalInt){true, LONG_CONSTANT};
  request.style.elide_resources = (OptionalInt){true, 1};
  g_autoptr(GError) failure = NULL;
  g_autoptr(GBytes) ir = place_print(session, place, &request, &failure);
  Span text = span_of_bytes(ir);
  bool is_whole = ir && !span_find(span_lines(text, first, last), ELIDED_WORD) &&
                  (request.symbol || span_lines(generic_body(text), last, last).length);
  return is_whole ? g_steal_pointer(&ir) : NULL;
}

static bool print(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int first = 1, last = G_MAXINT;
  const char *range = json_get_string(arguments, "lines"),
             *symbol = json_get_string(arguments, "symbol");
  if (range && !parse_range(range, &first, &last, error))
    return false;
  PrintRequest request = {session_style(session, true, output_is_terminal()), symbol};
  Place place = shell->place.plan ? shell->place : (Place){session->plan};
  g_autoptr(GBytes) ir = json_get_string(arguments, "step")
                             ? place_print_failed(session, &request, error)
                             : print_briefly(session, place, request, first, last) ?: place_print(session, place, &request, error);
  if (!ir)
    return false;
  Span text = range ? span_lines(span_of_bytes(ir), first, last) : span_of_bytes(ir);
  if (!text.length)
    return fail(error, FAILURE_USAGE, "this IR has only %d lines",
                span_count_lines(span_trim(span_of_bytes(ir))));
  place_warn_if_invalid(session, place);
  output_ir(text);
  return true;
}

/// The file that one part was loaded from, with `ir` in the place of that part.
static GBytes *with_other_parts(Session *session, Span ir, bool is_ir, GError **error) {
  const Source *source = session->plan->source;
  if (!is_ir)
    fail(error, FAILURE_USAGE, "that would drop the other parts of %s; choose another name",
         source->path);
  else if (!session_file_is_as_last_seen(session, source->path) &&
           !session_file_is_as_loaded(session, source))
    fail(error, FAILURE_USAGE,
         "%s has changed on disk, so its parts may have moved; choose another name", source->path);
  g_autoptr(GBytes) file = *error ? NULL : file_read(source->path, error);
  if (!file)
    return NULL;
  Span text = span_of_bytes(file), part = lit_part_text(text, source->choice.chunk);
  GString *whole = g_string_new_len(text.data, part.data - text.data);
  g_string_append(whole, source->choice.chunk > 1 ? "\n" : "");
  text_append(ir, whole);
  text_append(span_between(span_end(part), span_end(text)), whole);
  return g_string_free_to_bytes(whole);
}

static bool is_standard_output(const char *path) {
  return g_strv_contains(STRINGS("-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"), path);
}

static bool report_written(const char *path, size_t size) {
  output_result("file", json_text(path));
  output_result("bytes", json_integer((json_int_t)size));
  output_confirm("wrote %s: %s", path, figure_bytes(size).text);
  return true;
}

static bool has_other_parts(const Session *session, const char *path) {
  const Source *source = source_as_loaded(session->plan->source);
  return source->path && file_same(path, source->path) && source->choice.chunk &&
         lit_part_count(span_of_bytes(source->file)) > 1;
}

bool write_output_file(Shell *shell, const json_t *arguments, Span contents, bool is_ir,
                       GError **error) {
  Session *session = &shell->session;
  const char *path = json_get_string(arguments, "file");
  bool force = json_get_bool(arguments, "force");
  if (is_standard_output(path)) {
    output_bytes(contents);
    return true;
  }
  g_autoptr(GBytes) whole = NULL;
  if (force && has_other_parts(session, path)) {
    whole = with_other_parts(session, contents, is_ir, error);
    if (!whole)
      return false;
    contents = span_of_bytes(whole);
  }
  return session_write_file(session, path, contents, force, error) &&
         report_written(path, contents.length);
}

static bool check_level(const Format *format, const json_t *arguments, GError **error) {
  if (json_get_string(arguments, "level") && !(format && format->optimises))
    return fail(error, FAILURE_USAGE,
                "-O is LLVM's level, and this form does not pass through LLVM");
  return true;
}

static GBytes *in_format(Shell *shell, const Format *format, const json_t *arguments,
                         GError **error) {
  const char *level = json_get_string(arguments, "level");
  return format_write(format, shell->session.engine, shell->place.plan, shell->place.step,
                      json_get_string(arguments, "symbol"),
                      (OptionalInt){.given = level != NULL, .value = level ? *level - '0' : 0},
                      error);
}

static bool emit(Shell *shell, json_t *arguments, GError **error) {
  const Format *format = format_named(json_get_string(arguments, "format"));
  if (!check_level(format, arguments, error))
    return false;
  g_autoptr(GBytes) text = in_format(shell, format, arguments, error);
  place_warn_if_invalid(&shell->session, shell->place);
  if (text)
    output_bytes(span_of_bytes(text));
  return text;
}

/// With a `sink`, as in a Question, the place must be one that is computed.
static GBytes *as_mlir(Session *session, Place place, bool is_text, int sink, GError **error) {
  PrintRequest request = {session_style(session, false, false)};
  request.style.local_scope = false; // It would leave the resources out.
  if (is_text && !sink)
    return place_print(session, place, &request, error);
  if (!backend_require(plan_backend(place.plan), CAN_RUN_PASSES, "saving in this form", error))
    return NULL;
  Question question = is_text ? QUESTION(print, place.plan, place.step, &request)
                              : QUESTION(bytecode, place.plan, place.step, NULL);
  question.sink = sink;
  return engine_ask_text(session->engine, &question, error);
}

/// MLIR text under one of these names would fail only later, in the program that reads it.
static bool check_extension(const char *path, GError **error) {
  EACH_STRING (extension, STRINGS(".a", ".asm", ".cc", ".cu", ".cubin", ".cxx", ".h", ".hsaco",
                                  ".obj", ".S", ".so"))
    if (g_str_has_suffix(path, extension))
      return fail(error, FAILURE_UNSUPPORTED,
                  "save cannot write the format of %s files; `help save` lists those that it can",
                  extension);
  return true;
}

/// A module can be as large as memory, so where it can, the job writes the file itself.
static FileDraft *draft_for(Shell *shell, const char *path) {
  bool can_draft = plan_can(shell->place.plan, CAN_RUN_PASSES) && !is_standard_output(path) &&
                   !has_other_parts(&shell->session, path);
  return can_draft ? file_draft_new(path) : NULL;
}

static bool save_as_mlir(Shell *shell, const json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *path = json_get_string(arguments, "file");
  bool is_text = !g_str_has_suffix(path, ".mlirbc"), force = json_get_bool(arguments, "force");
  g_autoptr(FileDraft) draft = draft_for(shell, path);
  g_autoptr(GBytes) contents =
      as_mlir(session, shell->place, is_text, draft ? draft->fd : 0, error);
  if (!contents && draft && failure_kind(*error) == FAILURE_IO)
    g_prefix_error(error, "cannot write %s: ", path);
  if (!contents)
    return false;
  if (!draft || lseek(draft->fd, 0, SEEK_END) == 0) // An answer that was remembered had no job.
    return write_output_file(shell, arguments, span_of_bytes(contents), is_text, error);
  return session_finish_draft(session, path, draft, force, error) &&
         report_written(path, g_bytes_get_size(contents));
}

static bool save(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *path = json_get_string(arguments, "file");
  const Format *format = format_of_file(path);
  if (!check_extension(path, error) || !check_level(format, arguments, error) ||
      (!is_standard_output(path) &&
       !session_check_output(session, path, json_get_bool(arguments, "force"), error)) ||
      !place_reach(session, shell->place, error))
    return false;
  place_warn_if_invalid(session, shell->place);
  if (!format)
    return save_as_mlir(shell, arguments, error);
  g_autoptr(GBytes) contents = in_format(shell, format, arguments, error);
  return contents && write_output_file(shell, arguments, span_of_bytes(contents), false, error);
}

const Command write_commands[] = {
    {{"print",
      "Print the IR at a step",
      "`print failed` shows what the last failed step left behind.",
      "print 2 @main --lines 1-20",
      {{"step", PARAM_STEP, "N|failed",
        "The step, or N.K inside it; 0 is the source, and the last is the default",
        .words = STRINGS("failed"), .optional = true},
       {"symbol", PARAM_SYMBOL, "@SYMBOL", "Print only this symbol", .optional = true},
       {"lines", PARAM_WORD, "A-B", "Print only these lines", "--lines"}}},
     NEEDS_MODULE | CHANGES_NOTHING,
     print},
    {{"emit",
      "Print the IR as LLVM IR, assembly, C, PTX, SPIR-V or a graph",
      "It lowers a copy if need be. Nothing is optimised without -O. `emit asm -O3` is the code "
      "that `bench` runs.",
      "emit asm -O3",
      {{"format", PARAM_CHOICE, "llvm|asm|c|ptx|spirv|dot", "The form to print",
        .words = STRINGS("llvm", "asm", "c", "ptx", "spirv", "dot")},
       STEP_PARAM,
       {"symbol", PARAM_SYMBOL, "@SYMBOL", "Only this function and what it needs",
        .optional = true},
       LEVEL_PARAM}},
     NEEDS_MODULE | CHANGES_NOTHING,
     emit},
    {{"save",
      "Write the IR at a step to a file",
      "It writes bytecode for .mlirbc, and as `emit` does for .ll, .bc, .s, .o, .c, .cpp, .ptx, "
      ".spv, .dot and .svg. Any other file gets text, with nothing elided. "
      "Saving a part onto its own split file keeps the other parts.",
      "save lowered.mlir",
      {OUTPUT_FILE_PARAM, STEP_PARAM, LEVEL_PARAM, FORCE_PARAM}},
     NEEDS_MODULE,
     save},
    {0},
};
