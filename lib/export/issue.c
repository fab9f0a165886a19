// The session as a bug report.
#include <sys/utsname.h>

#include "lib/check/check.h"
#include "lib/export/export.h"

/// The fence is longer than any in the text.
static void append_block(GString *out, const char *title, const char *language, Span text) {
  g_autoptr(GString) fence = g_string_new("```");
  while (span_find(text, fence->str))
    g_string_append_c(fence, '`');
  g_string_append_printf(out, "%s\n\n%s%s\n%.*s\n%s\n\n", title, fence->str, language,
                         SPAN_ARGS(span_trim(text)), fence->str);
}

/// Null, with an error, if no step is to blame for anything.
static GError *find_fault(Session *session, GError **error) {
  const Plan *plan = session->plan;
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "finding the fault,", 0);
  g_autoptr(GError) failure = NULL;
  bool is_checked = engine_reach(session->engine, plan, plan_length(plan), &failure) &&
                    plan_can(plan, CAN_EXECUTE) && !host_config()->sandboxed;
  g_autoptr(CheckReport) report G_GNUC_UNUSED =
      is_checked
          ? check_plan(session->engine, plan, session->last_check ?: &(CheckOrder){0}, &failure)
          : NULL;
  if (failure && failure_kind(failure) == FAILURE_INTERRUPTED)
    fail_with(error, &failure);
  else if (!failure || !failure_detail(failure)->step)
    fail(error, FAILURE_USAGE, "there is nothing to report: no step is found at fault%s%s",
         failure ? "; " : "", failure ? failure->message : "");
  return *error ? NULL : g_steal_pointer(&failure);
}

char *export_versions(const Session *session) {
  struct utsname system = {0};
  uname(&system);
  return g_strdup_printf("mlirsh " MLIRSH_VERSION " on %s %s, %s", system.sysname, system.machine,
                         host_config()->tool || !source_takes_pipeline(session->plan->source)
                             ? "in the MLIR of that command's program"
                             : "in MLIR " MLIRSH_MLIR_VERSION);
}

bool export_issue(Session *session, GString *out, GError **error) {
  g_autoptr(GError) fault = find_fault(session, error);
  g_autoptr(GBytes) input = fault ? export_source_text(session, error) : NULL;
  g_autoptr(GPtrArray) programs =
      input ? export_programs(session, "mlir-opt", "input.mlir", false, error) : NULL;
  if (!programs)
    return false;
  const FailureDetail *detail = failure_detail(fault);
  g_autofree char *command = g_strjoinv(" |\n", (char **)programs->pdata);
  g_string_append_printf(out, "# Step %d of this pipeline %s\n\n", detail->step,
                         failure_kind(fault) == FAILURE_CHECK ? "miscompiles" : "fails");
  append_block(out, "`input.mlir`:", "mlir", span_of_bytes(input));
  append_block(out, "The command:", "sh", span_of(command));
  append_block(out, "What happens:", "text", span_of(fault->message));
  if (*detail->cause && failure_kind(fault) != FAILURE_CHECK &&
      !strstr(fault->message, detail->cause))
    append_block(out, "The first error:", "text", span_of(detail->cause));
  if (*detail->stack)
    append_block(out, "The stack, innermost first:", "text", span_of(detail->stack));
  g_autofree char *versions = export_versions(session);
  g_string_append_printf(out, "Found with %s.\n", versions);
  return true;
}
