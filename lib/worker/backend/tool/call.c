#include "lib/worker/backend/tool/call.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/irtext/bytecode.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/tool_help.h"
#include "lib/support/file.h"
#include "lib/worker/backend/tool/messages.h"
#include "lib/worker/backend/tool/state.h"

#define TRUSTING_FLAG "mlir-very-unsafe-disable-verifier-on-parsing"

GStrv tool_flags(const Module *module, const char *const *flags) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (module->settings->allow_unregistered)
    g_strv_builder_add(builder, "--allow-unregistered-dialect");
  if (!module->settings->verifier || module->is_excerpt)
    g_strv_builder_add(builder, "--verify-each=false");
  // In one run of the tool, nothing would have verified what a step left.
  bool is_unverified = !module->settings->verifier && tool_state(module)->held;
  if (module->is_excerpt || (is_unverified && tool_help_has_flag(TRUSTING_FLAG)))
    g_strv_builder_add(builder, "--" TRUSTING_FLAG);
  if (module->is_excerpt)
    g_strv_builder_add(builder, "--mlir-print-assume-verified");
  if (!module->wrapped)
    g_strv_builder_add(builder, "--no-implicit-module");
  EACH_STRING (flag, tool_state(module)->flags)
    g_strv_builder_add(builder, flag);
  g_strv_builder_addv(builder, (const char **)flags);
  return g_strv_builder_end(builder);
}

GStrv tool_command(const Module *module, const char *const *flags) {
  g_auto(GStrv) words = tool_flags(module, flags);
  return host_tool_command((const char *const *)words);
}

char *tool_path_of(int fd) {
  return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

bool tool_call(const Module *module, Span input, const char *const *flags, ProgramResult *result,
               GError **error) {
  if (!host_config()->tool)
    return fail(
        error, FAILURE_UNSUPPORTED,
        "this needs the project's *-opt program; `save` the module, and open it with --opt");
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)flags);
  // LLVM maps a file that has a name, and copies one that has none.
  if (input.length > HEAVY_BYTES && bytecode_producer(input).length &&
      !g_strv_contains(flags, NAMELESS_INPUT))
    g_strv_builder_add(builder, NAMELESS_INPUT);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  g_auto(GStrv) argv = tool_command(module, (const char *const *)words);
  return program_capture((const char *const *)argv, input, NULL, result, error);
}

/// Puts the standard output before the messages, and the contents of `fd` in its place.
static void take_output_from(int fd, ProgramResult *result) {
  GString *messages = g_string_new(NULL);
  text_append(span_of_bytes(result->out), messages);
  if (messages->len && messages->str[messages->len - 1] != '\n')
    g_string_append_c(messages, '\n');
  text_append(span_of_bytes(result->err), messages);
  program_result_clear(result);
  result->err = g_string_free_to_bytes(messages);
  result->out = file_hold(fd);
}

bool tool_call_passes(const Module *module, Span input, const char *const *flags,
                      ProgramResult *result, GError **error) {
  AUTO_CLOSE int output = file_in_memory((Span){0}, error);
  if (output < 0)
    return false;
  g_autofree char *path = tool_path_of(output);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_addv(builder, (const char **)flags);
  g_strv_builder_add_many(builder, "-o", path, NULL);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  if (!tool_call(module, input, (const char *const *)words, result, error))
    return false;
  // A tool in a container cannot open a file of this process.
  if (result->status != 0 && span_find(span_of_bytes(result->err), "cannot open output file")) {
    program_result_clear(result);
    return tool_call(module, input, flags, result, error);
  }
  take_output_from(output, result);
  return true;
}

bool tool_succeeded(ProgramResult result) {
  return result.status == 0 && span_trim(span_of_bytes(result.out)).length;
}

Span tool_input(Module *module) {
  return module->backend->input(module);
}

/// The signal that ended a program, or 0. A launcher passes on its child's crash as a status: a
/// shell as 128 plus the signal, and Python as 256 minus it.
static int fatal_signal(int status) {
  static const int crashes[] = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV};
  if (WIFSIGNALED(status))
    return WTERMSIG(status);
  for (size_t i = 0; i < G_N_ELEMENTS(crashes); i++)
    if (WEXITSTATUS(status) == 128 + crashes[i] || WEXITSTATUS(status) == 256 - crashes[i])
      return crashes[i];
  return 0;
}

GBytes *tool_conclude(const Module *module, ProgramResult result, FailureKind kind,
                      GError **error) {
  tool_messages_pass_on(module, span_of_bytes(result.err));
  if (tool_succeeded(result))
    return g_bytes_ref(result.out);
  int signal = fatal_signal(result.status);
  g_autofree char *fate = program_describe_status(signal ? W_EXITCODE(0, signal) : result.status);
  fail(error, signal ? FAILURE_CRASH : kind, "%s: %s %s%s", signal ? "crashed" : "failed",
       host_program_name(), fate, result.status == 0 ? ", but wrote no IR" : "");
  failure_detail(*error)->step = module->status->step;
  failure_detail(*error)->signal = signal;
  module_add_cause(module, error);
  return NULL;
}

GBytes *tool_filter(const Module *module, Span input, const char *const *flags, FailureKind kind,
                    GError **error) {
  g_auto(ProgramResult) result = {0};
  return tool_call(module, input, flags, &result, error)
             ? tool_conclude(module, result, kind, error)
             : NULL;
}
