// Recording a program.
#include "lib/protocol/topics.h"
#include "lib/record/provider.h"
#include "lib/record/recorder.h"
#include "lib/reduce/guilty.h"
#include "lib/session/files.h"
#include "lib/session/rewrite_lists.h"
#include "lib/support/interrupt.h"
#include "repl/commands/commands.h"

static const char HOW_TO_LOG[] =
    "if it can print the IR after each pass, as with --mlir-print-ir-after-all, `load` that log";

static bool run_program(const char *const *argv, const void *shell, GError **error) {
  return run_in_foreground(shell, argv, "the program", error);
}

/// The stamp of each word of the command that names a file.
static json_t *stamp_files(const char *command) {
  json_t *stamps = json_object();
  g_auto(GStrv) words = NULL;
  g_shell_parse_argv(command, NULL, &words, NULL);
  EACH_STRING (word, words) {
    g_autofree char *stamp = file_stamp(word);
    if (g_file_test(word, G_FILE_TEST_IS_REGULAR))
      json_object_set_new_nocheck(stamps, word, json_string(stamp));
  }
  return stamps;
}

/// Those that the program has not written are its inputs.
static void note_inputs(Session *session, json_t *stamps) {
  const char *path = NULL;
  json_t *old = NULL;
  json_object_foreach (stamps, path, old) {
    g_autofree char *stamp = file_stamp(path);
    if (strcmp(stamp, json_string_value(old)) == 0)
      session_note_input(session, path);
  }
}

static bool explain_emptiness(const Recording *recording, GError **error) {
  const char *problem =
      recording->problems->len ? recording->problems->pdata[0] : recording->lacks[GROUP_BASE];
  if (!*error)
    fail(error, FAILURE_UNSUPPORTED, "nothing was recorded");
  if (problem)
    failure_advise(error, "the program cannot be recorded, since %s; %s", problem, HOW_TO_LOG);
  else if (recording->has_mlir)
    failure_advise(error, "it ran no pass; if it keeps a cache of compiled code, empty that first");
  else
    failure_advise(error, "it has none of MLIR's symbols, as after `strip`, or loaded no MLIR; %s",
                   HOW_TO_LOG);
  return false;
}

/// A replay of the pass gives the stack of a crash, and the rewrite that made the IR invalid.
static void explain_by_replay(Session *session, const Recording *recording, int step,
                              GError **error) {
  static const double PATIENCE_SECONDS = 5;
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "replaying", PATIENCE_SECONDS);
  g_autoptr(GError) failure = NULL;
  Place place = {session->plan, step};
  if (!place_locate(&place, LOCATE_PASS, &failure))
    return;
  if (recording_step(recording, step)->kind == NOTE_BEGIN) {
    if (!place_reach(session, place, &failure) && failure_kind(failure) == FAILURE_CRASH)
      failure_advise(error, "%s", failure->message);
    return;
  }
  const Rewrites *rewrites = session_rewrites(session, place.plan, place.step, &failure);
  g_autoptr(GuiltyRewrite) guilty =
      rewrites && rewrites->failure && failure_kind(rewrites->failure) == FAILURE_VERIFIER
          ? guilty_of_invalid_ir(session, place.plan, rewrites->failure, &failure)
          : NULL;
  if (guilty && guilty->rewrite)
    failure_advise(error, "rewrite %d.%d, %s, made the IR invalid", step, guilty->rewrite->number,
                   guilty->rewrite->name);
}

static void explain_failure(Session *session, const Recording *recording, GError **error) {
  int step = recording_failed_step(recording);
  if (!step) {
    failure_advise(error, "no pass had failed; the recording up to there is kept");
    return;
  }
  const RecordedStep *failed = recording_step(recording, step);
  g_autoptr(GArray) rows = place_list(session);
  g_autofree char *pattern = failed->pattern ? topic_pattern_name(span_of(failed->pattern)) : NULL;
  failure_advise(error, "%s step %d, %s%s%s",
                 failed->kind == NOTE_BEGIN ? "it was in" : "it failed in", step,
                 g_array_index(rows, StepRow, step - 1).text, pattern ? ", in the pattern " : "",
                 pattern ?: "");
  output_result("failed", json_integer(step));
  if (pattern)
    output_result("pattern", json_text(pattern));
  if (!interrupt_requested())
    explain_by_replay(session, recording, step, error);
  failure_advise(error, "the recording is kept; `export reproducer FILE` writes that pass's input "
                        "(a script needs --keep-going)");
}

bool record_program(Shell *shell, const char *command, GError **error) {
  Session *session = &shell->session;
  if (!command_check_trusted("record", error))
    return false;
  g_autoptr(json_t) stamps = stamp_files(command);
  g_autoptr(Recording) owned = recorder_run(command, &session->settings, run_program, shell, error);
  engine_set_aside(session->engine, recorder_memory());
  if (!owned)
    return false;
  if (owned->steps->len < 2)
    return explain_emptiness(owned, error);
  note_inputs(session, stamps);
  const Recording *recording = owned;
  g_autoptr(Plan) plan = recording_plan(g_steal_pointer(&owned), command);
  session_commit(session, plan);
  EACH (const char, problem, recording->problems)
    session_warn(session, "some passes are missing, since %s", problem);
  if (recording->lacks[GROUP_BASE])
    session_warn(session, "a part of it was not recorded, since %s", recording->lacks[GROUP_BASE]);
  if (recording->is_partial)
    session_warn(session,
                 "the weights are too large to read after each pass, so mlirsh cannot "
                 "tell if an unchanged step overwrote some; those of bytecode are read-only");
  output_result("steps", json_integer(plan_length(plan)));
  if (*error)
    explain_failure(session, recording, error);
  else
    output_confirm("recorded %d step%s; `list` and `browse` show them", plan_length(plan),
                   PLURAL(plan_length(plan)));
  return !*error;
}

static bool record(Shell *shell, json_t *arguments, GError **error) {
  return record_program(shell, json_get_string(arguments, "command"), error);
}

const Command record_commands[] = {
    {
        .syntax.name = "record",
        .syntax.summary = "Run any program once, and make the passes that it ran the steps",
        .syntax.details = "The program may be a compiler driver or a script, and needs its symbol "
                          "table. The steps are read-only. `reload` runs it again.",
        .syntax.example = "record mlir-opt --cse /dev/null",
        .syntax.params = {{.key = "command",
                           .kind = PARAM_SHELL,
                           .label = "COMMAND",
                           .help = "A command for /bin/sh"}},
        .traits = RUNS_PROGRAMS | READS_ANEW,
        .run = record,
    },
    {0},
};
