// Opening GDB on a step.
#include <unistd.h>

#include "lib/engine/batch.h"
#include "lib/support/file.h"
#include "lib/support/program.h"
#include "repl/commands/commands.h"

/// A job is a fork, so this has the same address there.
static volatile int attached;

/// The user's own arguments are shell text. They come after `words`, and before `program`.
static bool run_gdb(const Shell *shell, const json_t *arguments, const char *const *words,
                    const char *const *program, GError **error) {
  g_autoptr(GString) command = g_string_new("exec gdb \"$@\" ");
  g_string_append(command, json_get_string(arguments, "arguments") ?: "");
  EACH_STRING (word, program) {
    g_autofree char *quoted = program_quote(word);
    g_string_append_printf(command, " %s", quoted);
  }
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add_many(builder, "/bin/sh", "-c", command->str, "sh", "-q", "-iex",
                          "set confirm off", "-iex", "set debuginfod enabled off", NULL);
  g_strv_builder_addv(builder, (const char **)words);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  return run_in_foreground(shell, (const char *const *)argv, "gdb", error);
}

static bool debug_job(Shell *shell, const json_t *arguments, const Slice *slice, GError **error) {
  Session *session = &shell->session;
  int step = json_get_int(arguments, "step");
  const Rewrite *rewrite = shell->place.rewrite;
  DebugRequest request = {slice, &attached, rewrite ? rewrite->start : 0};
  FirstPause first = {0};
  bool started = engine_start_paused(
      session->engine, &QUESTION(debug, session->plan, step - 1, &request), 1, &first, error);
  g_autoptr(PausedJob) job = first.job;
  g_autoptr(GError) failure = first.failure;
  if (!started)
    return false;
  if (!job)
    return fail_with(error, &failure);
  g_autofree char *pid = g_strdup_printf("%d", paused_job_pid(job));
  g_autofree char *printers = program_installed_file(MLIRSH_GDB_PRINTERS);
  g_autofree char *release = g_strdup_printf("set variable *(int *)%p = 1", (void *)&attached);
  g_autofree char *label = place_label(shell->place);
  output_confirm(
      "GDB stops before %s, on a copy.\nTry `call (void)mlirOperationDump(module)`, `break`, "
      "`continue`; `quit` returns.",
      label);
  paused_job_let_go(job);
  return run_gdb(shell, arguments,
                 STRINGS("-ix", printers, "-p", pid, "-ex", release, "-ex",
                         rewrite ? "tbreak mlirsh_before_rewrite" : "tbreak mlirsh_run_step", "-ex",
                         "continue"),
                 NULL, error);
}

static bool is_script(const char *program) {
  g_autofree char *path = g_find_program_in_path(program);
  g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, false, NULL) : NULL;
  return file &&
         span_starts_with((Span){g_mapped_file_get_contents(file), g_mapped_file_get_length(file)},
                          "#!");
}

static bool debug_program(Shell *shell, const json_t *arguments, const Slice *slice,
                          GError **error) {
  Session *session = &shell->session;
  int step = json_get_int(arguments, "step");
  if (shell->place.rewrite)
    return fail(error, FAILURE_UNSUPPORTED,
                "GDB runs %s from its start, and cannot stop at a rewrite; use `gdb %d`",
                host_config()->tool, step);
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine, &QUESTION(invocation, session->plan, step - 1, slice), &reply,
                  error))
    return false;
  const char *const *words = REPLY(invocation, &reply)->words;
  if (is_script(words[0]))
    return fail(error, FAILURE_UNSUPPORTED,
                "%s is a script, which GDB cannot run; give --opt the program that it starts",
                words[0]);
  AUTO_CLOSE int input = file_in_memory(span_of_bytes(reply.text), error);
  if (input < 0)
    return false;
  g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), input);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, "--args");
  g_strv_builder_addv(builder, (const char **)words);
  g_strv_builder_add_many(builder, path, "--mlir-disable-threading", "-o", "/dev/null", NULL);
  g_auto(GStrv) program = g_strv_builder_end(builder);
  output_confirm("GDB stops at the start of %s, which is to run step %d, %s, on a copy.\nTry "
                 "`break`, `continue`; `quit` returns.",
                 words[0], step, plan_step(session->plan, step)->text);
  return run_gdb(
      shell, arguments,
      STRINGS("-ex", "set breakpoint pending on", "-ex", "tbreak __libc_start_main", "-ex", "run"),
      (const char *const *)program, error);
}

static bool gdb(Shell *shell, json_t *arguments, GError **error) {
  const Plan *plan = shell->session.plan;
  int step = json_get_int(arguments, "step");
  if (!step)
    return fail(error, FAILURE_USAGE,
                plan_length(plan) ? "there is no step '0' to run" : "the pipeline has no steps");
  g_autofree char *found = g_find_program_in_path("gdb");
  if (!found)
    return fail(error, FAILURE_UNSUPPORTED, "gdb is not installed");
  g_autoptr(Slice) slice = slice_new(plan, step - 1, step);
  return (plan_can(plan, CAN_USE_DIALECTS) ? debug_job : debug_program)(shell, arguments, slice,
                                                                        error);
}

const Command gdb_commands[] = {
    {
        .syntax.name = "gdb",
        .syntax.summary = "Open GDB on a copy of the IR, stopped just before a step runs",
        .syntax.details = "MLIR's values print as IR, and `module` and `pass_manager` are in "
                          "scope. Attached to a tool or beside it, GDB "
                          "runs that tool on the step's input instead. Whatever happens "
                          "there, the session is as it was afterwards.",
        .syntax.example = "gdb 1 -batch -ex continue -ex backtrace",
        .syntax.params = {{.key = "step",
                           .kind = PARAM_STEP,
                           .label = "N",
                           .help = "The step, or N.K for one rewrite; the last step is the default",
                           .optional = true},
                          {.key = "arguments",
                           .kind = PARAM_SHELL,
                           .label = "GDB-ARGUMENTS",
                           .help = "More arguments for GDB",
                           .optional = true}},
        .traits = NEEDS_MODULE | RUNS_PROGRAMS | NEEDS_USER,
        .run = gdb,
        .abilities = CAN_RUN_PASSES,
    },
    {0},
};
