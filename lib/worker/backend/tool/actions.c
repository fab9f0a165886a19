#include "lib/worker/backend/tool/actions.h"

#include "lib/protocol/topics.h"
#include "lib/support/json.h"
#include "lib/support/regex.h"

#define ACTION "^\\[thread [^]]*\\] begins .*?Action "
#define PASS ACTION "`pass-execution` +running `(.*?)` on Operation `(.*?)`(?:[^@{]*?( @[^ (]+))?"
#define PATTERN ACTION "`apply-pattern pattern: (.*?)(?: \\((?!anonymous)(.*)\\))?`?$"
#define GENERIC_OP "\"(.*?)\"(?:.* loc\\(.*?\"([^\"]*)\"(:\\d+:\\d+))?"

typedef struct {
  bool on[TOPIC_COUNT];
  int driver; // The topic of the driver that began last.
  json_t *counts;
  FILE *out;
} Reader;

static void report_pass(const Reader *reader, const RegexMatch *match) {
  g_autofree char *symbol = span_copy(match->group[3]);
  if (reader->on[TOPIC_PASS_MANAGER])
    fprintf(reader->out, "[%s] %.*s runs on %.*s%s\n", own_topics[TOPIC_PASS_MANAGER].name,
            SPAN_ARGS(match->group[1]), SPAN_ARGS(match->group[2]), symbol);
}

static void report_attempt(const Reader *reader, const RegexMatch *match) {
  int topic = reader->on[reader->driver] ? reader->driver : TOPIC_PATTERNS;
  if (!reader->on[topic])
    return;
  g_autofree char *name = topic_pattern_name(match->group[1]);
  g_autofree char *op = span_copy(match->group[2]);
  g_autofree char *brief = text_abridge(*op ? op : "an op");
  fprintf(reader->out, "[%s] tried %s on %s\n", own_topics[topic].name, name, brief);
  json_count(reader->counts, name, 1);
}

static void read_line(Reader *reader, Span line) {
  RegexMatch pass = regex_find(PASS, line), pattern = regex_find(PATTERN, line);
  if (pass.found) {
    report_pass(reader, &pass);
    reader->driver = TOPIC_PATTERNS;
  } else if (pattern.found) {
    report_attempt(reader, &pattern);
  } else if (span_find(line, "Action GreedyPatternRewriteIteration")) {
    reader->driver = TOPIC_GREEDY;
  } else if (span_find(line, "Action apply-conversion")) {
    reader->driver = TOPIC_CONVERSION;
  }
}

void tool_actions_report(Span log, const char *const *topics, FILE *out) {
  g_autoptr(json_t) counts = json_object();
  Reader reader = {.driver = TOPIC_PATTERNS, .counts = counts, .out = out};
  topics_choose(topics, reader.on);
  for (Span line; span_next_line(&log, &line);)
    read_line(&reader, line);
  if (!reader.on[TOPIC_PATTERNS] && !reader.on[TOPIC_GREEDY] && !reader.on[TOPIC_CONVERSION])
    return;
  g_autoptr(GPtrArray) names = json_keys_by_count(counts);
  fputs(names->len ? "Patterns tried:\n" : "The tool logged no pattern under these topics.\n", out);
  EACH (const char, name, names)
    fprintf(out, "%8d  %s\n", json_get_int(counts, name), name);
  fputs("A tool logs attempts only. To see folds, and which patterns applied, run inside it.\n",
        out);
}

static Rewrite read_attempt(const RegexMatch *match) {
  Rewrite attempt = {.name = topic_pattern_name(match->group[1])};
  RegexMatch op = regex_find(GENERIC_OP, match->group[2]);
  if (op.found)
    attempt.op = span_copy(op.group[1]);
  if (op.group[2].data)
    attempt.location = g_strdup_printf("%.*s%.*s", SPAN_ARGS(op.group[2]), SPAN_ARGS(op.group[3]));
  return attempt;
}

RewriteList tool_actions_attempts(Span log) {
  GArray *attempts = g_array_new(false, false, sizeof(Rewrite));
  for (Span line; span_next_line(&log, &line);) {
    RegexMatch match = regex_find(PATTERN, line);
    if (!match.found)
      continue;
    Rewrite attempt = read_attempt(&match);
    g_array_append_val(attempts, attempt);
  }
  return (RewriteList){(Rewrite *)attempts->data, (int)attempts->len};
}
