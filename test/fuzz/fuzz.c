// A libFuzzer target for the parsers that the project wrote. An input's first byte picks one.
// Commands really run, in the MCP sandbox, in the scratch folder that run.sh makes.
#include "completions/complete.h"

#include "lib/diff/diff.h"
#include "lib/diff/elided.h"
#include "lib/irtext/bytecode.h"
#include "lib/irtext/disguise.h"
#include "lib/irtext/generic.h"
#include "lib/irtext/namesakes.h"
#include "lib/irtext/numbers.h"
#include "lib/lit/checks/pattern.h"
#include "lib/lit/checks/sheet.h"
#include "lib/lit/text/directives.h"
#include "lib/lit/text/parts.h"
#include "lib/log/state.h"
#include "lib/log/text_ops.h"
#include "lib/pipeline/command_line.h"
#include "lib/pipeline/help_text.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/parameters.h"
#include "lib/pipeline/resolve.h"
#include "lib/pipeline/shell_line.h"
#include "lib/resume/snapshot.h"
#include "lib/support/file.h"
#include "lib/worker/check/printed.h"
#include "lib/worker/fuzz/edits.h"
#include "lib/worker/ir/context.h"
#include "lib/worker/setup.h"
#include "lib/worker/values/literal.h"
#include "repl/commands/commands.h"
#include "repl/mcp/server.h"
#include <sanitizer/lsan_interface.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static Shell shell = {.keep_going = true};

int LLVMFuzzerInitialize(int *argc G_GNUC_UNUSED, char ***argv G_GNUC_UNUSED) {
  static HostConfig host = {.sandboxed = true};
  worker_set_up(&host, NULL);
  command_install(command_families);
  output_init(OUTPUT_MCP, &shell.session.settings);
  return 0;
}

static void fuzz_script(Span text) {
  FILE *file = fmemopen((void *)text.data, text.length, "r");
  Reader reader = reader_for_file(file, "fuzz");
  loop_run(&shell, &reader);
  fclose(file);
  shell.quitting = false;
  json_decref(output_take_record());
}

static void fuzz_pipeline(Span text) {
  g_autoptr(GError) error = NULL;
  g_autoptr(GPtrArray) steps = resolve_pipeline(text.data, MODULE_OP, true, NULL, &error);
  g_autofree char *printed = steps ? steps_print(steps, MODULE_OP) : NULL;
  g_autoptr(GPtrArray) again = printed ? steps_parse(printed, MODULE_OP, NULL) : NULL;
  g_assert_true(!steps || (again && again->len == steps->len));
}

static void fuzz_flags(Span text) {
  g_autoptr(GError) error = NULL;
  g_auto(CommandLine) line = {0};
  command_line_recognise(text.data);
  g_autoptr(GPtrArray) commands = shell_line_parse(text.data, NULL);
  g_assert_true(command_line_parse(text.data, MODULE_OP, true, &line, &error) == !error);
}

static void fuzz_lit(Span text) {
  g_autoptr(LitTest) test = lit_read_directives(text);
  EACH_ITEM (line, test->lines) {
    g_autofree char *command = lit_expand(line->command, "fuzz", NULL);
    g_auto(CommandLine) parsed = {0};
    command_line_parse_run(command, MODULE_OP, true, &parsed, NULL);
  }
  g_autoptr(GBytes) last =
      lit_part(text, "fuzz", &(SourceChoice){.chunk = lit_part_count(text)}, NULL);
  g_assert_nonnull(last);
}

/// The text is both the test and the output, whose last line each pattern is reworded for.
static void fuzz_checks(Span text) {
  g_auto(Sheet) sheet = sheet_read(text, STRINGS("CHECK"), STRINGS("RUN"));
  g_autoptr(GString) out = sheet_text(&sheet);
  g_assert_true(strlen(text.data) < text.length || span_equal(span_of_string(out), text));
  checks_write(out, text, text, "CHECK");
  const char *end = strrchr(text.data, '\n');
  Span line = end ? span_of(end + 1) : (Span){0};
  g_autoptr(PatternWriter) writer = writer_new(text);
  EACH (const Check, check, sheet.lines) {
    if (check->kind == CHECK_NONE || !line.length)
      continue;
    g_autoptr(Pattern) pattern =
        pattern_new(span_of(check->pattern), check_is_literal(check), writer->values);
    g_free(pattern_reword(pattern, writer, line, pattern_likeness(pattern, line) < 0.5));
  }
}

static void fuzz_ir_text(Span text) {
  g_array_unref(text_ops_read(text));
  g_array_unref(numbers_find(text));
  g_autoptr(GRand) chance = g_rand_new_with_seed(text.length);
  g_autoptr(GPtrArray) ops = g_ptr_array_new();
  g_ptr_array_add(ops, "arith.addi");
  g_autoptr(GString) edited = g_string_new(text.data);
  for (int i = 0; i < 8; i++)
    edit_text(&(Editor){chance, ops, text.data}, edited);
}

static GBytes *find_text(const char *name, const char *original G_GNUC_UNUSED,
                         void *data G_GNUC_UNUSED) {
  return span_to_bytes(span_of(name ?: ""));
}

static void fuzz_saved_session(Span text) {
  g_autoptr(json_t) snapshot = json_loadb(text.data, text.length, 0, NULL);
  if (snapshot)
    snapshot_restore(&shell.session, snapshot, find_text, NULL);
}

static void fuzz_log(Span text) {
  g_autoptr(GBytes) bytes = span_to_bytes(text);
  g_autoptr(Log) log = log_new(bytes, "fuzz", NULL);
  g_autoptr(LogState) state = log ? log_state_new(log) : NULL;
  for (int step = 1; log && step <= log_step_count(log); step++) {
    g_autoptr(GBytes) before = log_state_earlier(state, step - 1, step, &(bool){false});
    g_autoptr(GBytes) after = log_text(log, step);
    diff_is_same(span_of_bytes(before), span_of_bytes(after));
  }
}

static void ignore_piece(Span piece G_GNUC_UNUSED, bool changed G_GNUC_UNUSED,
                         void *data G_GNUC_UNUSED) {}

static void fuzz_text(Span text) {
  Span a = {text.data, text.length / 2}, b = span_between(span_end(a), span_end(text));
  diff_free(diff_new(a, b, false, NULL));
  diff_mark_words(a, b, ignore_piece, NULL);
  g_autofree Difference *difference =
      printed_difference(&(Sample){.printed = a, .printed_again = text}, b,
                         (Tolerance){.relative = 0.1}, &(Sightings){0});
  if (difference) {
    g_free((char *)difference->was);
    g_free((char *)difference->now);
  }
  g_autoptr(GString) coloured = g_string_new(NULL);
  style_append_ir(coloured, text);
}

static void fuzz_tool_output(Span text) {
  g_autoptr(GBytes) all = span_to_bytes(text);
  g_autoptr(GBytes) disguised = disguise_types(text);
  g_autoptr(GString) out =
      g_string_new_len(span_of_bytes(disguised).data, (gssize)g_bytes_get_size(disguised));
  disguise_remove(out);
  generic_write_definitions(text, out);
  generic_write_aliases(text, out);
  generic_write_resources(text, out);
  g_bytes_unref(generic_external_resources(text));
  g_bytes_unref(generic_outline(generic_body(text)));
  g_bytes_unref(namesakes_of(text, "f"));
  g_bytes_unref(bytecode_rename(all, "a", "longer"));
  GBytes *texts[] = {g_bytes_ref(all), g_bytes_ref(all)};
  g_assert_cmpint(elided_number_tags(texts, 8), ==, 0);
  g_assert_true(g_bytes_equal(texts[0], texts[1]));
  g_bytes_unref(texts[0]);
  g_bytes_unref(texts[1]);
}

static void fuzz_help(Span text) {
  __lsan_disable(); // The catalogue keeps its entries for good.
  help_text_passes(text);
  help_text_dialects(text);
  __lsan_enable();
}

static void fuzz_parameters(Span text) {
  const char *options = strchrnul(text.data, '\n');
  g_ptr_array_unref(parameters_as_options(text.data));
  g_free(parameters_fill_script(text.data, options));
  g_free(parameters_fill_pipeline(text.data, text.data, options));
}

/// The first byte picks the type.
static void fuzz_argument(Span text) {
  const char *const *types =
      STRINGS("i32", "f16", "complex<f32>", "vector<2x3xi1>", "tensor<?x2xf32>",
              "memref<?xi8, strided<[2]>>", "tensor<f64>", "memref<2xvector<2xf32>>");
  __lsan_disable(); // A value lives as long as its job.
  Value value;
  GError *error = NULL;
  g_assert_true(value_init(
      &value, mlirTypeParseGet(context_for_names(), span_of(types[*text.data & 7])), &error));
  Span rest = span_between(text.data + 1, span_end(text));
  if (span_starts_with(rest, "\x93NUMPY") && file_write("a.npy", rest, NULL))
    npy_read(&value, "a.npy", false, g_array_new(false, false, sizeof(uint64_t)), &error);
  else
    literal_read(&value, rest.data, &(GivenValue){0}, &error);
  __lsan_enable();
}

static void fuzz_completion(Span text) {
  candidates_free(complete_line(command_syntaxes(), &shell.session, text.data));
}

static void fuzz_mcp(Span text) {
  json_decref(mcp_answer(&shell, text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char letters[] = "spfrldtmghoaciv";
  static void (*const targets[])(Span) = {
      fuzz_script,     fuzz_pipeline,   fuzz_flags,  fuzz_lit,         fuzz_log,
      fuzz_text,       fuzz_completion, fuzz_mcp,    fuzz_tool_output, fuzz_help,
      fuzz_parameters, fuzz_argument,   fuzz_checks, fuzz_ir_text,     fuzz_saved_session};
  const char *letter = size > 1 && data[0] ? strchr(letters, data[0]) : NULL;
  if (!letter)
    return -1;
  g_autoptr(GString) text = g_string_new_len((const char *)data + 1, (gssize)size - 1);
  session_init(&shell.session, (EngineObserver){output_job_log, output_progress, NULL});
  shell.session.settings.timeout = 1;
  targets[letter - letters]((Span){text->str, text->len});
  session_clear(&shell.session);
  return 0;
}
