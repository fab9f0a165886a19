// Runs a RUN line as lit's own shell does, but starts no program and writes no file.
#include "lib/worker/lit/stage.h"
#include <unistd.h>

#include "lib/lit/text/directives.h"
#include "lib/pipeline/command_line.h"
#include "lib/pipeline/shell_line.h"
#include "lib/support/file.h"
#include "lib/support/regex.h"

static bool stage_cat(Stage *stage, GError **error) {
  EACH_STRING (name, stage->words->len > 1 ? stage_words(stage) + 1 : STRINGS("-")) {
    Span contents;
    if (!stage_read(stage, name, &contents, error))
      return false;
    if (!file_write_fd(stage->out, contents))
      return fail_errno(error, "hold the output");
  }
  return true;
}

static bool stage_count(Stage *stage, GError **error) {
  int wanted = 0, lines = 0;
  if (stage->words->len != 2 || !text_to_int(stage_words(stage)[1], 0, G_MAXINT, &wanted))
    return stage_refuse(error, "a count without one number");
  for (size_t i = 0; i < stage->input.length; i++)
    lines += stage->input.data[i] == '\n';
  stage->status = lines != wanted;
  return true;
}

static bool stage_truth(Stage *stage, GError **error G_GNUC_UNUSED) {
  stage->status = g_str_has_suffix(stage_words(stage)[0], "false");
  return true;
}

static bool stage_remove(Stage *stage, GError **error) {
  const char *const *words = stage_words(stage);
  if (!words[1] || !g_strv_contains(STRINGS("-f", "-rf", "-fr"), words[1]))
    return stage_refuse(error, "rm without -f");
  EACH_STRING (name, words + 2) {
    if (!g_str_has_prefix(name, LIT_TEMPORARY "/") || strpbrk(name, "*?"))
      return stage_refuse(error, "rm %s", name);
    g_hash_table_insert(stage->run->files, (char *)name, NULL);
  }
  return true;
}

static StageProgram find_program(const char *word) {
  static const struct {
    const char *pattern;
    StageProgram program;
  } programs[] = {{"FileCheck", stage_filecheck},
                  {"mlir-translate", stage_translate},
                  {"mlir-(cpu-)?runner", stage_runner},
                  {"cat", stage_cat},
                  {"count", stage_count},
                  {"true|false", stage_truth},
                  {"rm", stage_remove}};
  if (command_line_is_opt(word))
    return stage_opt;
  for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
    g_autofree char *pattern = g_strdup_printf("(^|/)(%s)(-\\d+)?$", programs[i].pattern);
    if (regex_matches(pattern, word))
      return programs[i].program;
  }
  return NULL;
}

/// A command, ready to run.
typedef struct {
  Stage stage;
  StageProgram program;
  int negations;
  bool must_crash;
  const char *result_file; // Of -o.
} Invocation;

static bool add_argument(Invocation *call, const char *word, GError **error) {
  const char *unknown = NULL;
  g_ptr_array_add(call->stage.words, lit_expand(word, call->stage.run->path, &unknown));
  // FileCheck's patterns name values, such as %arg0.
  if (unknown && (call->program != stage_filecheck || !g_ascii_isalpha(unknown[1])))
    return stage_refuse(error, "%s: that substitution is not lit's own", unknown);
  return true;
}

static bool prepare(Invocation *call, const ShellCommand *command, GError **error) {
  const char *const *words = (const char *const *)command->words->pdata;
  if (command->unusual) {
    stage_refuse(error, "the operator %s", command->unusual);
    return false;
  }
  for (bool in_env = false; *words; words++) {
    if (strcmp(*words, "not") == 0 && !call->must_crash) {
      call->must_crash = g_strcmp0(words[1], "--crash") == 0;
      call->negations += !call->must_crash;
      words += call->must_crash;
    } else if (strcmp(*words, "env") == 0) {
      in_env = true;
    } else if (in_env && strchr(*words, '=') && !g_str_has_prefix(*words, "LD_")) {
      g_ptr_array_add(call->stage.environment, lit_expand(*words, call->stage.run->path, NULL));
    } else {
      break;
    }
  }
  call->program = *words ? find_program(*words) : NULL;
  if (!call->program) {
    stage_refuse(error, "the program '%s'", *words ?: "");
    return false;
  }
  g_ptr_array_add(call->stage.words, g_strdup(*words));
  bool has_result = call->program == stage_opt || call->program == stage_translate;
  for (guint i = 1; words[i]; i++) {
    const char *file = has_result ? command_line_take_value(words, &i, "o") : NULL;
    if (file)
      call->result_file = strcmp(file, "-") == 0 ? NULL : file;
    else if (!add_argument(call, words[i], error))
      return false;
  }
  return true;
}

/// Lit would have to open a file for writing. That is sure to work only in the folder of %t and in
/// the test's working folder.
static bool check_output(const LitRun *run, const char *name, GError **error) {
  g_autofree char *folder = g_path_get_dirname(name);
  if (strchr(name, '/') && strcmp(folder, LIT_TEMPORARY) != 0)
    return stage_refuse(error, "the output %s: it is not %%t, with or without a suffix", name);
  return !g_hash_table_contains(run->written, name) ||
         stage_refuse(error, "%s: one pipeline writes it twice", name);
}

typedef enum { REPLACES, APPENDS, REMOVES } Delivery;

/// Sends what a stream got to a file, which "-" or null is the pipe.
static bool deliver(LitRun *run, int fd, const char *file, Delivery how, GString *pipe,
                    GError **error) {
  g_autoptr(GBytes) bytes = file_map(fd);
  if (!file || strcmp(file, "-") == 0) {
    text_append(span_of_bytes(bytes), pipe);
    return true;
  }
  if (strcmp(file, "/dev/null") == 0)
    return true;
  char *name = lit_expand(file, run->path, NULL);
  if (!check_output(run, name, error))
    return false;
  GString *contents =
      (how == APPENDS ? g_hash_table_lookup(run->files, name) : NULL) ?: g_string_new(NULL);
  text_append(span_of_bytes(bytes), contents);
  g_hash_table_insert(run->files, name, how == REMOVES ? NULL : contents);
  g_hash_table_add(run->written, name);
  return true;
}

/// MLIR's programs have read a small input before they open the file of -o. A larger one is mapped.
static void allow_rewriting(const Invocation *call) {
  enum { MAPPED_BYTES = 16 << 10 };
  LitRun *run = call->stage.run;
  g_autofree char *name = lit_expand(call->result_file, run->path, NULL);
  const GString *old = g_hash_table_lookup(run->files, name);
  if (old && old->len < MAPPED_BYTES && old->str == call->stage.input.data)
    g_hash_table_remove(run->read, name);
}

/// The commands of a pipeline run at once, and each empties its outputs before it reads.
static bool check_races(const LitRun *run, GError **error) {
  GHashTableIter each;
  g_hash_table_iter_init(&each, run->written);
  for (gpointer name = NULL; g_hash_table_iter_next(&each, &name, NULL);)
    if (g_hash_table_contains(run->read, name))
      return stage_refuse(error, "%s: one pipeline both reads and writes it", (char *)name);
  return true;
}

static void judge(Invocation *call, Outcome *outcome) {
  Stage *stage = &call->stage;
  const char *name = stage_words(stage)[0];
  GError **failure = &outcome->failure;
  bool failed = call->must_crash ? !stage->signal : stage->status != 0;
  bool crashed = stage->signal && !call->must_crash;
  if (!crashed && failed == call->negations % 2)
    return;
  g_autoptr(GBytes) log = file_map(stage->err);
  text_append(span_of_bytes(log), outcome->log);
  if (crashed) {
    fail(failure, FAILURE_CRASH, "%s crashed with SIG%s", name,
         sigabbrev_np(stage->signal) ?: "NAL");
    failure_detail(*failure)->signal = stage->signal;
    failure_detail(*failure)->step = stage->run->module->status->step;
  } else if (call->must_crash || call->negations % 2) {
    fail(failure, FAILURE_CHECK, "the RUN line's `not` expects a %s of %s",
         call->must_crash ? "crash" : "failure", name);
  } else if (stage->failure) {
    fail_with(failure, &stage->failure);
  } else {
    fail(failure, FAILURE_CHECK, "%s failed", name);
    g_array_append_vals(outcome->parts, stage->parts->data, stage->parts->len);
  }
}

/// `pipe` holds the command's input, and then its output.
static bool run_call(Invocation *call, const ShellCommand *command, GString **pipe,
                     Outcome *outcome, GError **error) {
  Stage *stage = &call->stage;
  LitRun *run = stage->run;
  stage->input = (Span){(*pipe)->str, (*pipe)->len};
  g_autofree char *input = lit_expand(command->input ?: "-", run->path, NULL);
  if (!stage_read(stage, input, &stage->input, error))
    return false;
  AUTO_CLOSE int out = file_in_memory((Span){0}, error);
  AUTO_CLOSE int err = out < 0 ? -1 : file_in_memory((Span){0}, error);
  AUTO_CLOSE int result = err < 0 ? -1 : file_in_memory((Span){0}, error);
  if (result < 0)
    return false;
  stage->out = out;
  stage->err = command->merges_errors ? out : err;
  stage->result = call->result_file ? result : out;
  g_autofree char *activity = g_strconcat("running ", stage_words(stage)[0], NULL);
  module_announce_program(run->module, activity);
  if (!call->program(stage, error))
    return false;
  if (!outcome->failure)
    judge(call, outcome);
  *pipe = g_string_new(NULL);
  if (call->result_file) {
    allow_rewriting(call);
    if (!deliver(run, result, call->result_file, stage->status ? REMOVES : REPLACES, *pipe, error))
      return false;
  }
  return deliver(run, out, command->output, command->appends ? APPENDS : REPLACES, *pipe, error) &&
         (!command->errors || deliver(run, err, command->errors, REPLACES, *pipe, error)) &&
         check_races(run, error);
}

bool script_run_line(LitRun *run, const char *line, Outcome *outcome, GError **error) {
  *outcome = (Outcome){NULL, g_array_new(false, false, sizeof(int)), g_string_new(NULL)};
  if (!*line)
    return true;
  g_autoptr(GPtrArray) commands = shell_line_parse(line, NULL);
  if (!commands)
    return stage_refuse(error, "a quote that is never closed");
  GString *pipe = g_string_new(NULL);
  bool skips = false;
  EACH (const ShellCommand, command, commands) {
    Invocation call = {{run, g_ptr_array_new_null_terminated(1, NULL, true), g_ptr_array_new(),
                        .parts = g_array_new(false, false, sizeof(int))}};
    if (!prepare(&call, command, error))
      return false;
    if (command->joint != JOINT_PIPE)
      skips = command->joint == (outcome->failure ? JOINT_AND : JOINT_OR);
    if (skips)
      continue;
    if (command->joint != JOINT_PIPE) {
      g_clear_error(&outcome->failure);
      g_array_set_size(outcome->parts, 0);
      g_string_truncate(outcome->log, 0);
      g_string_truncate(pipe, 0);
      run->read = g_hash_table_new(g_str_hash, g_str_equal);
      run->written = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (!run_call(&call, command, &pipe, outcome, error))
      return false;
  }
  return true;
}
