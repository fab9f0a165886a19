// Lit's verdict on a test, and on each of its parts.

#include "lib/lit/text/parts.h"
#include "lib/support/regex.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/lit/stage.h"
#include "lib/worker/mlir/Registry.h"

/// MLIR's own mlir-opt has test dialects, so a failure in a text that uses them shows nothing.
static bool check_dialects(const LitRun *run, Span text, GError **error) {
  g_autoptr(GPtrArray) dialects = g_ptr_array_new_with_free_func(g_free);
  mlirshContextForEachDialect(run->module->context, text_collect, dialects);
  if (run->stand_in || run->module->backend->abilities & CAN_GIVE_COMMAND ||
      g_ptr_array_find_with_equal_func(dialects, "test", g_str_equal, NULL))
    return true;
  g_autofree char *name = regex_capture(
      "//.*dialects:.*\\Ktest|//.*(*SKIP)(*FAIL)|(?<![-\\w.$@%/])"
      "(test(_dyn|_irdl_to_cpp)?([.<]|(?=:))|transform\\.([\\w.]*[._])?test[_.]|test_(?"
      "=\\w+ [^=])|(?<=\")test-)[-\\w.]*",
      text, 0);
  return !name ||
         stage_refuse(error, "%s: MLIR's test dialects and passes are not linked in", name);
}

/// Runs the lines until one fails, which `failed` is then set to.
static bool run_lines(LitRun *run, RunLineList lines, Outcome *outcome, const RunLine **failed,
                      GError **error) {
  run->files = g_hash_table_new(g_str_hash, g_str_equal);
  EACH_ITEM (line, lines) {
    const char *command = line->command;
    if (line->obstacle)
      return stage_refuse(error, "RUN line %d: %s", line->number, line->obstacle);
    // A failure that the line expects might come only from the lack of a dialect.
    if (regex_matches("(^|\\s)not\\s|\\|\\||;", command) && !check_dialects(run, run->text, error))
      return false;
    if (!script_run_line(run, command, outcome, error))
      return false;
    if (outcome->failure) {
      *failed = line;
      break;
    }
  }
  return true;
}

/// The text without the marked parts and their markers. Lines keep their numbers.
static Span without_parts(Span text, const bool *marked, int count) {
  GString *kept = g_string_new(NULL);
  const char *done = text.data;
  bool any_kept = false;
  for (int number = 1; number <= count; number++) {
    Span part = lit_part_text(text, number);
    const char *start = marked[number] ? span_end(part) : any_kept ? done : part.data;
    for (; done < start; done++)
      if (*done == '\n')
        g_string_append_c(kept, '\n');
    done = span_end(part);
    text_append(span_between(start, done), kept);
    any_kept |= !marked[number];
  }
  return (Span){kept->str, kept->len};
}

/// "parts 2, 5", or null if none is marked.
static char *name_parts(const bool *marked, int count) {
  g_autoptr(GString) list = g_string_new(NULL);
  int found = 0;
  for (int number = 1; number <= count; number++)
    if (marked[number])
      g_string_append_printf(list, "%s%d", found++ ? ", " : "", number);
  return found ? g_strdup_printf("part%s %s", PLURAL(found), list->str) : NULL;
}

typedef struct {
  LitRun run;
  RunLineList lines;
  int part; // The one that is asked about, or 0.
  int count;
  bool *failing;   // By the number of a part.
  Outcome outcome; // The first failure that concerns what is asked about.
  const RunLine *line;
  GString *log;
} Trial;

/// Marks the parts that a failure points into, which are numbered among those still unmarked.
/// Returns how many parts are left.
static int mark_parts(Trial *trial, const GArray *parts) {
  int place = 0, left = 0;
  for (int number = 1; number <= trial->count; number++) {
    if (trial->failing[number])
      continue;
    place++;
    for (guint i = 0; i < parts->len; i++)
      trial->failing[number] |= g_array_index(parts, int, i) == place;
    left += !trial->failing[number];
  }
  return left;
}

/// A failure can hide those after it. So the parts that fail are left out and the rest is run
/// again, until it passes or the part that is asked about has failed.
static bool try_parts(Trial *trial, GError **error) {
  for (int before = trial->count;;) {
    Outcome outcome = {0};
    const RunLine *line = NULL;
    if (!run_lines(&trial->run, trial->lines, &outcome, &line, error))
      return false;
    if (!line)
      return true;
    int left = trial->run.stand_in ? before : mark_parts(trial, outcome.parts);
    bool located = left < before;
    before = left;
    bool splits = trial->count > 1 && strstr(line->command, "-split-input-file");
    bool is_last = !located || !left || !splits || trial->failing[trial->part];
    if ((is_last || !trial->part) && (located || !trial->line))
      g_string_append_len(trial->log, outcome.log->str, (gssize)outcome.log->len);
    if ((is_last || !trial->part) && !trial->line) {
      trial->outcome = outcome;
      trial->line = line;
    }
    if (is_last)
      return true;
    trial->run.text = without_parts(trial->run.whole, trial->failing, trial->count);
  }
}

/// A CHECK-NOT at the end of a part also covers the start of the next one's output.
static bool check_reach(const Trial *trial, GError **error) {
  if (!trial->part || trial->part == trial->count || !trial->failing[trial->part + 1])
    return true;
  g_autofree char *open = regex_capture("(?s)\\w-NOT:(?!.*//\\s*[A-Z][-\\w]*(?<!-NOT):)",
                                        lit_part_text(trial->run.whole, trial->part), 0);
  return !open || stage_refuse(error, "the last CHECK-NOT into part %d, which does not pass here",
                               trial->part + 1);
}

static void report_failure(Trial *trial, const char *parts, GError **error) {
  Span whole = trial->run.whole;
  if (!check_dialects(&trial->run,
                      trial->failing[trial->part] ? lit_part_text(whole, trial->part) : whole,
                      error))
    return;
  text_write((Span){trial->log->str, trial->log->len}, stderr);
  fail_with(error, &trial->outcome.failure);
  if (trial->lines.count > 1)
    g_prefix_error(error, "RUN line %d: ", trial->line->number);
  if (parts && trial->count > 1)
    failure_advise(error, "the file fails in %s", parts);
}

/// New checks move the lines of the input, and one RUN line may undo what another wanted. So it
/// goes on until nothing changes, or it is clear that something always will.
static bool update_parts(Trial *trial, GError **error) {
  enum { MOST_TURNS = 3 };
  LitRun *run = &trial->run;
  Span original = run->whole;
  run->updates = true;
  for (int turn = 0; turn < MOST_TURNS; turn++) {
    const char *before = run->whole.data;
    if (!run_lines(run, trial->lines, &(Outcome){0}, &(const RunLine *){NULL}, error))
      return false;
    if (run->whole.data == before)
      break;
  }
  run->updates = false;
  if (trial->part) {
    Span old = lit_part_text(original, trial->part);
    GString *text = g_string_new_len(original.data, old.data - original.data);
    text_append(lit_part_text(run->whole, trial->part), text);
    text_append(span_between(span_end(old), span_end(original)), text);
    run->text = run->whole = span_of_string(text);
  }
  return true;
}

HANDLE_QUERY(filecheck) {
  if (request->test.obstacle)
    return fail(error, FAILURE_UNSUPPORTED, "there is no verdict: %s", request->test.obstacle);
  Span text = request->stand_in ? request->stand_in->text : request->file;
  Trial trial = {.run = {module, request->path, text, request->file, request->stand_in,
                         .checked = json_object()},
                 .lines = request->test.lines,
                 .part = request->part,
                 .count = lit_part_count(request->file),
                 .log = g_string_new(NULL)};
  g_autofree bool *failing = g_new0(bool, trial.count + 1);
  trial.failing = failing;
  if ((request->updates && !update_parts(&trial, error)) || !try_parts(&trial, error))
    return false;
  if (!span_equal(trial.run.whole, request->file))
    reply->updated = trial.run.whole;
  reply->left_out = name_parts(failing, trial.count);
  if (trial.line) {
    report_failure(&trial, reply->left_out, error);
    if (request->updates)
      failure_advise(error, "the file stays as it is, since %s",
                     reply->updated.data
                         ? "it would fail even with new checks; do two RUN lines want different "
                           "things of one prefix?"
                         : "no change of its CHECK lines was found that mends this");
    return false;
  }
  GPtrArray *checked = texts_new();
  for (void *each = json_object_iter(trial.run.checked); each;
       each = json_object_iter_next(trial.run.checked, each))
    g_ptr_array_add(checked, g_strdup(json_object_iter_key(each)));
  if (!checked->len)
    g_ptr_array_add(checked, g_strdup("exit status"));
  reply->checked = texts_of(checked);
  return check_reach(&trial, error);
}
