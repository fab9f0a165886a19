// Commands that write the module: print, emit and save.
#include <unistd.h>

#include "lib/emit/formats.h"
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
                             : place_print_for_lines(session, place, &request, first, last, error);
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

static bool is_standard_output(const char *path) {
  return strcmp(path, "-") == 0 || output_goes_to(path);
}

static bool report_written(const char *path, size_t size) {
  output_result("file", json_text(path));
  output_result("bytes", json_integer((json_int_t)size));
  output_confirm("wrote %s: %s", path, figure_bytes(size).text);
  return true;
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
  bool is_part = session_splits_file(session, path);
  if (is_part && !is_ir)
    return session_check_output(session, path, force, error) &&
           fail(error, FAILURE_USAGE, "that would drop the other parts of %s; choose another name",
                path);
  return (is_part ? session_write_part(session, contents, force, error)
                  : session_write_file(session, path, contents, force, error)) &&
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

/// `sink` is as in a Question.
static GBytes *as_mlir(Session *session, Place place, bool is_text, int sink, GError **error) {
  PrintRequest request = {session_style(session, false, false)};
  request.style.local_scope = false; // It would leave the resources out.
  if (is_text)
    return place_print_into(session, place, &request, sink, error);
  if (!backend_require(plan_backend(place.plan), CAN_RUN_PASSES, "saving in this form", error))
    return NULL;
  Question question = QUESTION(bytecode, place.plan, place.step, NULL);
  question.sink = sink;
  return engine_ask_text(session->engine, &question, error);
}

/// MLIR text under one of these names would fail only later, in the program that reads it.
static bool check_extension(const char *path, GError **error) {
  static const char *const foreign[] = {
      "a",      "asm",    "cc",   "csv",  "cu",  "cubin", "cxx",  "dll",  "dylib", "exe",
      "fatbin", "gz",     "h",    "hip",  "hpp", "hsaco", "html", "irpa", "json",  "npy",
      "npz",    "obj",    "onnx", "pdf",  "png", "pt",    "pth",  "py",   "S",     "safetensors",
      "so",     "tflite", "vmfb", "wasm", "zip", "zst",   NULL};
  const char *dot = strrchr(path, '.');
  if (dot && g_strv_contains(foreign, dot + 1))
    return fail(error, FAILURE_UNSUPPORTED,
                "save cannot write the format of %s files; `help save` lists those that it can",
                dot);
  return true;
}

/// A module can be as large as memory, so where it can, the job writes the file itself.
static FileDraft *draft_for(Shell *shell, const char *path) {
  bool can_draft = !is_standard_output(path) && !session_splits_file(&shell->session, path);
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
  if (!draft || lseek(draft->fd, 0, SEEK_END) == 0) // No job wrote it.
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
    {
        .syntax.name = "print",
        .syntax.summary = "Print the IR at a step",
        .syntax.details = "`print failed` shows what the last failed step left behind.",
        .syntax.example = "print 2 @main --lines 1-20",
        .syntax.params =
            {{.key = "step",
              .kind = PARAM_STEP,
              .label = "N|failed",
              .help = "The step, or N.K inside it; 0 is the source, and the last is the default",
              .words = STRINGS("failed"),
              .optional = true},
             {.key = "symbol",
              .kind = PARAM_SYMBOL,
              .label = "@SYMBOL",
              .help = "Print only this symbol",
              .optional = true},
             {.key = "lines",
              .kind = PARAM_WORD,
              .label = "A-B",
              .help = "Print only these lines",
              .flag = "--lines"}},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = print,
    },
    {
        .syntax.name = "emit",
        .syntax.summary = "Print the IR as LLVM IR, assembly, C, PTX, SPIR-V or a graph",
        .syntax.details = "It lowers a copy if need be. Nothing is optimised without -O. `emit asm "
                          "-O3` is the code "
                          "that `bench` runs.",
        .syntax.example = "emit asm -O3",
        .syntax.params = {{.key = "format",
                           .kind = PARAM_CHOICE,
                           .label = FORMAT_CHOICES,
                           .help = "The form to print",
                           .words = FORMAT_WORDS},
                          STEP_PARAM,
                          {.key = "symbol",
                           .kind = PARAM_SYMBOL,
                           .label = "@SYMBOL",
                           .help = "Only this function and what it needs",
                           .optional = true},
                          LEVEL_PARAM},
        .traits = NEEDS_MODULE | CHANGES_NOTHING,
        .run = emit,
    },
    {
        .syntax.name = "save",
        .syntax.summary = "Write the IR at a step to a file",
        .syntax.details = "It writes bytecode for .mlirbc, and as `emit` does for .ll, .bc, .s, "
                          ".o, .c, .cpp, .ptx, "
                          ".spv, .dot and .svg. Any other file gets text, with nothing elided. "
                          "Saving a part onto its own split file keeps the other parts.",
        .syntax.example = "save lowered.mlir",
        .syntax.params = {OUTPUT_FILE_PARAM, STEP_PARAM, LEVEL_PARAM, FORCE_PARAM},
        .traits = NEEDS_MODULE,
        .run = save,
    },
    {0},
};
