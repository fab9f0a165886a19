// Opening GDB on a step.
#include "lib/support/program.h"
#include "repl/commands/commands.h"

/// A job is a fork, so this has the same address there.
static volatile int attached;

static bool gdb(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  int step = json_get_int(arguments, "step");
  g_autofree char *found = g_find_program_in_path("gdb");
  if (!found)
    return fail(error, FAILURE_UNSUPPORTED, "gdb is not installed");
  g_autoptr(Slice) slice = slice_new(session->plan, step - 1, step);
  g_autoptr(PausedJob) job = engine_start_paused(
      session->engine, &QUESTION(debug, session->plan, step - 1, &(DebugRequest){slice, &attached}),
      error);
  if (!job)
    return false;

  // The user's own arguments are shell text, and come last.
  g_autofree char *script =
      g_strconcat("exec gdb \"$@\" ", json_get_string(arguments, "arguments"), NULL);
  g_autofree char *pid = g_strdup_printf("%d", paused_job_pid(job));
  g_autofree char *printers = program_installed_file(MLIRSH_GDB_PRINTERS);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "/bin/sh", "-c", script, "sh", "-q", "-iex", "set confirm off",
                          "-iex", "set debuginfod enabled off", "-ix", printers, "-p", pid, NULL);
  g_autofree char *release = g_strdup_printf("set variable *(int *)%p = 1", (void *)&attached);
  EACH_STRING (command, STRINGS(release, "tbreak mlirsh_run_step", "continue"))
    g_strv_builder_add_many(builder, "-ex", command, NULL);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  output_confirm("GDB stops before step %d, %s, on a copy.\nTry `call mlirOperationDump(module)`, "
                 "`break`, `continue`; `quit` returns.",
                 step, plan_step(session->plan, step)->text);
  paused_job_let_go(job);
  return run_in_foreground(shell, (const char *const *)argv, "gdb", error);
}

const Command gdb_commands[] = {
    {{"gdb",
      "Open GDB on a copy of the IR, stopped just before a step runs",
      "MLIR's values print as IR, and `module` and `pass_manager` are in scope. Whatever happens "
      "there, the session is as it was afterwards.",
      "gdb 1 -batch -ex continue -ex backtrace",
      {{"step", PARAM_OLD_STEP, "N", "The step; the last is the default", .optional = true},
       {"arguments", PARAM_SHELL, "GDB-ARGUMENTS", "More arguments for GDB", .optional = true}}},
     NEEDS_MODULE | RUNS_PROGRAMS | NEEDS_USER,
     gdb,
     CAN_WATCH_PASSES},
    {0},
};
