#include "lib/worker/backend/tool_call.h"

#include <signal.h>
#include <sys/wait.h>

#include "lib/pipeline/host.h"
#include "lib/pipeline/tool_help.h"
#include "lib/worker/backend/tool_messages.h"

#define TRUSTING_FLAG "mlir-very-unsafe-disable-verifier-on-parsing"

GStrv tool_command(const Module *module, const char *const *flags) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  if (module->settings->allow_unregistered)
    g_strv_builder_add(builder, "--allow-unregistered-dialect");
  if (!module->settings->verifier || module->is_excerpt)
    g_strv_builder_add(builder, "--verify-each=false");
  // In one run of the tool, nothing would have verified what a step left.
  bool is_unverified = !module->settings->verifier && module->text;
  if (module->is_excerpt || (is_unverified && tool_help_has_flag(TRUSTING_FLAG)))
    g_strv_builder_add(builder, "--" TRUSTING_FLAG);
  if (module->is_excerpt)
    g_strv_builder_add(builder, "--mlir-print-assume-verified");
  if (!module->wrapped)
    g_strv_builder_add(builder, "--no-implicit-module");
  EACH_STRING (flag, module->tool.flags)
    g_strv_builder_add(builder, flag);
  g_strv_builder_addv(builder, (const char **)flags);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  return host_tool_command((const char *const *)words);
}

bool tool_call(const Module *module, Span input, const char *const *flags, ProgramResult *result,
               GError **error) {
  g_auto(GStrv) argv = tool_command(module, flags);
  return program_capture((const char *const *)argv, input, NULL, result, error);
}

Span tool_input(Module *module) {
  return span_of_bytes(module->text);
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
  if (result.status == 0)
    return g_bytes_ref(result.out);
  int signal = fatal_signal(result.status);
  g_autofree char *fate = program_describe_status(signal ? W_EXITCODE(0, signal) : result.status);
  fail(error, signal ? FAILURE_CRASH : kind, "%s: %s %s", signal ? "crashed" : "failed",
       host_config()->tool, fate);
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
