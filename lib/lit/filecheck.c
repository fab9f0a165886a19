#include "lib/lit/filecheck.h"

#include "lib/engine/batch.h"
#include "lib/lit/run_line.h"
#include "lib/lit/text/directives.h"
#include "lib/pipeline/command_line.h"
#include "lib/protocol/slice.h"
#include "lib/session/files.h"
#include "lib/support/interrupt.h"
#include "lib/support/regex.h"

/// These have no setting, and go to MLIR as they are. None of them touches a file.
static bool is_printing_flag(const char *word) {
  return !run_line_follows(word) &&
         regex_matches("^--mlir-(print-(ir-(before|after|module)|skip-regions|"
                       "assume-verified|elementsattrs)|pretty-debuginfo)",
                       word);
}

static bool is_replayed(const char *word) {
  return g_str_has_prefix(word, "| ") || run_line_follows(word) || is_printing_flag(word);
}

/// Keeps one RUN line, with those that prepare its temporary files and the one that checks them.
static void keep_lines_around(RunLineList *lines, int chosen) {
  int count = chosen < lines->count ? lines->count : 0;
  bool shares_files = count && strstr(lines->at[chosen].command, "%t");
  lines->count = 0;
  for (int i = 0; i < count; i++) {
    RunLine line = lines->at[i];
    bool checks = strstr(line.command, "FileCheck");
    if (i != chosen && !(shares_files && strstr(line.command, "%t") && (i > chosen || !checks)))
      continue;
    lines->at[lines->count++] = line;
    if (checks)
      break;
  }
}

/// Whether the source and the pipeline are still those of the test.
static bool is_as_loaded(Session *session) {
  const Plan *plan = session->plan;
  if (!plan->source->file || !plan->source->run_line)
    return false;
  g_autoptr(GError) refusal = NULL;
  g_autoptr(GPtrArray) steps = run_line_steps(session, plan->source, &refusal);
  if (!steps)
    return false;
  g_autoptr(Plan) original = plan_new(NULL, MODULE_OP, steps);
  g_autofree char *wanted = plan_pipeline_text(original);
  g_autofree char *present = plan_pipeline_text(plan);
  return strcmp(wanted, present) == 0;
}

/// How the session's pipeline stands in for the *-opt programs of a command.
static StandIn *stand_in_new(Session *session, const char *command, GError **error) {
  g_auto(CommandLine) line = {0};
  if (!command_line_parse_run(command, NULL, true, &line, error))
    return NULL;
  g_autofree char *ignored = command_line_leftovers(&line, is_replayed);
  if (*ignored || !line.flags->len) {
    fail(error, FAILURE_UNSUPPORTED,
         "the pipeline is not the RUN line's, and cannot take its place %s%s",
         *ignored ? "along with" : "without an mlir-opt", ignored);
    return NULL;
  }
  g_autoptr(GPtrArray) flags = texts_new();
  EACH (const char, flag, line.flags)
    if (is_printing_flag(flag))
      g_ptr_array_add(flags, g_strdup(flag));
  EACH_STRING (flag, session->plan->source->tool_flags)
    g_ptr_array_add(flags, g_strdup(flag));
  const char *level = command_line_flag(&line, "verify-diagnostics");
  g_autoptr(Slice) slice = slice_new(session->plan, 0, plan_length(session->plan));
  StandIn stand_in = {.slice = slice,
                      .text = span_of_bytes(session->plan->source->bytes),
                      .style = session_style(session, true, false),
                      .flags = texts_of(flags),
                      .verifies = level != NULL,
                      .only_expected = g_strcmp0(level, "only-expected") == 0,
                      .merges_errors = line.merges_errors};
  return record_copy(StandIn_type(), &stand_in);
}

/// The RUN line that a text without one is taken to have.
static char *implied_command(const Source *source, GError **error) {
  Span text = source_is_bytecode(source) ? span_of("") : span_of_bytes(source->bytes);
  bool checks = lit_uses_prefix(text, "CHECK"),
       expects = regex_matches("expected-(error|warning|note|remark)", text.data);
  if (checks || expects)
    return g_strconcat("mlir-opt %s", expects ? " -verify-diagnostics" : "",
                       checks ? " | FileCheck %s --enable-var-scope=false" : "", NULL);
  fail(error, FAILURE_USAGE, "%s%s has no CHECK lines, and no expected diagnostics",
       source->choice.chunk ? "this part of " : "", source->name);
  return NULL;
}

static LitVerdict *judge(Session *session, const LitRequest *request, GError **error) {
  g_auto(Reply) reply = {0};
  if (!engine_ask(session->engine, &QUESTION(filecheck, NULL, 0, request), &reply, error)) {
    engine_name_step(session->plan, error);
    return NULL;
  }
  const char *left_out = REPLY(filecheck, &reply)->left_out;
  if (left_out)
    session_warn(session, "the file as a whole does not pass here; this part was judged without %s",
                 left_out);
  return g_steal_pointer(&reply.record);
}

/// Has the session's source and pipeline judged in place of the test's own.
static LitVerdict *judge_session(Session *session, LitRequest request, GError **error) {
  const Source *source = session->plan->source;
  g_autofree char *command =
      source->run_line ? g_strdup(source->run_line) : implied_command(source, error);
  g_autoptr(StandIn) stand_in = command ? stand_in_new(session, command, error) : NULL;
  if (!stand_in)
    return NULL;
  RunLine implied = {.command = command};
  if (!request.test.lines.count)
    request.test.lines = (RunLineList){&implied, 1};
  request.test.obstacle = NULL;
  request.stand_in = stand_in;
  request.part = 0;
  return judge(session, &request, error);
}

static bool passes_line(Session *session, LitRequest request, int line, Span text) {
  g_autoptr(LitTest) test = lit_read_directives(text);
  keep_lines_around(&test->lines, line);
  request = (LitRequest){*test, request.path, text, request.part};
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "trying the other RUN lines,", 0);
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  return engine_ask(session->engine, &QUESTION(filecheck, NULL, 0, &request), &reply, &failure);
}

/// RUN lines may share a prefix.
static bool check_other_lines(Session *session, const LitRequest *request, int count, Span updated,
                              GError **error) {
  for (int i = 0; count > 1 && updated.length && i < count; i++)
    if (!passes_line(session, *request, i, updated) &&
        passes_line(session, *request, i, request->file))
      return fail(error, FAILURE_CHECK,
                  "the file stays as it is, since RUN line %d would fail with the new checks; give "
                  "that line a prefix of its own",
                  i + 1);
  return interrupt_check(error);
}

static bool check_updatable(Session *session, bool by_own_lines, bool has_lines, GError **error) {
  const Source *source = session->plan->source;
  if (!source->path || source->origin || source->is_from_pipe || source_is_bytecode(source))
    return fail(error, FAILURE_USAGE, "--update needs a test that was loaded from a text file");
  if (!session_file_is_as_loaded(session, source))
    return fail(error, FAILURE_USAGE, "%s has changed on disk; `reload` it first", source->path);
  return by_own_lines || (!has_lines && !source->choice.chunk) ||
         fail(error, FAILURE_USAGE,
              "the pipeline is not that of a RUN line, so lit would fail the new checks; put it in "
              "the RUN line, and load the file with --run");
}

LitVerdict *session_filecheck(Session *session, bool all, bool update, GError **error) {
  const Source *source = session->plan->source;
  Span file = span_of_bytes(source->file ?: source->bytes);
  g_autoptr(LitTest) test = lit_read_directives(source_is_bytecode(source) ? span_of("") : file);
  int count = test->lines.count;
  if (all && !count) {
    fail(error, FAILURE_USAGE, "%s has no RUN lines", source->name);
    return NULL;
  }
  // With no steps to stand in, an update can only be meant for the RUN lines.
  bool every_line = all || (update && count && !source->choice.run && !plan_length(session->plan));
  bool by_own_lines = every_line || is_as_loaded(session);
  if (update && !check_updatable(session, by_own_lines, count, error))
    return NULL;
  if (!every_line)
    keep_lines_around(&test->lines, MAX(source->choice.run, 1) - 1);
  g_autofree char *path =
      source->path ? g_canonicalize_filename(source->path, NULL) : g_strdup(source->name);
  LitRequest request = {.test = *test,
                        .path = path,
                        .file = file,
                        .part = all ? 0 : source->choice.chunk,
                        .updates = update};
  g_autoptr(LitVerdict) verdict =
      by_own_lines ? judge(session, &request, error) : judge_session(session, request, error);
  return verdict && (every_line ||
                     check_other_lines(session, &request, count, verdict->updated, error))
             ? g_steal_pointer(&verdict)
             : NULL;
}

typedef struct {
  const GPtrArray *paths, *requests;
  void (*hear)(const FileVerdict *verdict, void *data);
  void *data;
} Audience;

static bool on_verdict(guint index, Reply *reply, const GError *failure, void *data) {
  const Audience *audience = data;
  const LitRequest *request = audience->requests->pdata[index];
  audience->hear(&(FileVerdict){audience->paths->pdata[index], request->file,
                                failure ? NULL : REPLY(filecheck, reply), failure},
                 audience->data);
  return true;
}

bool session_filecheck_files(Session *session, const GPtrArray *paths, bool update,
                             void (*hear)(const FileVerdict *verdict, void *data), void *data,
                             GError **error) {
  g_autoptr(GPtrArray) requests = g_ptr_array_new_with_free_func(record_free);
  g_autoptr(GPtrArray) asked = g_ptr_array_new();
  g_autofree Question *questions = g_new(Question, paths->len);
  EACH (const char, path, paths) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) file = session_read_file(session, path, NULL, &failure);
    g_autoptr(LitTest) test = file ? lit_read_directives(span_of_bytes(file)) : NULL;
    if (!test || !test->lines.count) {
      if (test)
        fail(&failure, FAILURE_UNSUPPORTED, "it has no RUN lines");
      hear(&(FileVerdict){.path = path, .failure = failure}, data);
      continue;
    }
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    LitRequest *request = record_copy(LitRequest_type(), &(LitRequest){.test = *test,
                                                                       .path = whole,
                                                                       .file = span_of_bytes(file),
                                                                       .updates = update});
    questions[asked->len] = QUESTION(filecheck, NULL, 0, request);
    g_ptr_array_add(requests, request);
    g_ptr_array_add(asked, (gpointer)path);
  }
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "running the tests,", 0);
  return engine_ask_all(session->engine, questions, asked->len, on_verdict,
                        &(Audience){asked, requests, hear, data}, error);
}
