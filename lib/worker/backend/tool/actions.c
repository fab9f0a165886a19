#include "lib/worker/backend/tool/actions.h"

#include "lib/protocol/topics.h"
#include "lib/support/json.h"

#define ACTION "^\\[thread [^]]*\\] begins .*?Action "
#define PASS ACTION "`pass-execution` +running `(.*?)` on Operation `(.*?)`(?:[^@{]*?( @[^ (]+))?"
#define PATTERN ACTION "`apply-pattern pattern: (.*?)(?: \\((?!anonymous)(.*)\\))?`?$"
#define GENERIC_OP "\"(.*?)\"(?:.* loc\\(.*?\"([^\"]*)\"(:\\d+:\\d+))?"

typedef struct {
  bool on[TOPIC_COUNT];
  GRegex *pass, *pattern;
  int driver; // The topic of the driver that began last.
  json_t *counts;
  FILE *out;
} Reader;

static void report_pass(const Reader *reader, const GMatchInfo *match) {
  g_autofree char *text = g_match_info_expand_references(match, "\\1 runs on \\2\\3", NULL);
  if (reader->on[TOPIC_PASS_MANAGER])
    fprintf(reader->out, "[%s] %s\n", own_topics[TOPIC_PASS_MANAGER].name, text);
}

static void report_attempt(const Reader *reader, const GMatchInfo *match) {
  int topic = reader->on[reader->driver] ? reader->driver : TOPIC_PATTERNS;
  if (!reader->on[topic])
    return;
  g_autofree char *whole = g_match_info_fetch(match, 1);
  g_autofree char *name = topic_pattern_name(span_of(whole));
  g_autofree char *op = g_match_info_fetch(match, 2);
  g_autofree char *brief = text_abridge(op ?: "an op");
  fprintf(reader->out, "[%s] tried %s on %s\n", own_topics[topic].name, name, brief);
  json_count(reader->counts, name, 1);
}

static void read_line(Reader *reader, const char *line) {
  g_autoptr(GMatchInfo) pass = NULL;
  g_autoptr(GMatchInfo) pattern = NULL;
  if (g_regex_match(reader->pass, line, 0, &pass)) {
    report_pass(reader, pass);
    reader->driver = TOPIC_PATTERNS;
  } else if (g_regex_match(reader->pattern, line, 0, &pattern)) {
    report_attempt(reader, pattern);
  } else if (strstr(line, "Action GreedyPatternRewriteIteration")) {
    reader->driver = TOPIC_GREEDY;
  } else if (strstr(line, "Action apply-conversion")) {
    reader->driver = TOPIC_CONVERSION;
  }
}

void tool_actions_report(Span log, const char *const *topics, FILE *out) {
  g_autoptr(GRegex) pass = g_regex_new(PASS, G_REGEX_RAW, 0, NULL);
  g_autoptr(GRegex) pattern = g_regex_new(PATTERN, G_REGEX_RAW, 0, NULL);
  g_autoptr(json_t) counts = json_object();
  Reader reader = {
      .pass = pass, .pattern = pattern, .driver = TOPIC_PATTERNS, .counts = counts, .out = out};
  topics_choose(topics, reader.on);
  for (Span line; span_next_line(&log, &line);) {
    g_autofree char *text = span_copy(line);
    read_line(&reader, text);
  }
  if (!reader.on[TOPIC_PATTERNS] && !reader.on[TOPIC_GREEDY] && !reader.on[TOPIC_CONVERSION])
    return;
  g_autoptr(GPtrArray) names = json_keys_by_count(counts);
  fputs(names->len ? "Patterns tried:\n" : "The tool logged no pattern under these topics.\n", out);
  EACH (const char, name, names)
    fprintf(out, "%8d  %s\n", json_get_int(counts, name), name);
  fputs("A tool logs attempts only. To see folds, and which patterns applied, run inside it.\n",
        out);
}

static Rewrite read_attempt(const GMatchInfo *match, const GRegex *generic_op) {
  g_autofree char *whole = g_match_info_fetch(match, 1);
  g_autofree char *op = g_match_info_fetch(match, 2);
  Rewrite attempt = {.name = topic_pattern_name(span_of(whole))};
  g_autoptr(GMatchInfo) parts = NULL;
  if (op && g_regex_match(generic_op, op, 0, &parts)) {
    attempt.op = g_match_info_fetch(parts, 1);
    if (g_match_info_get_match_count(parts) > 2)
      attempt.location = g_match_info_expand_references(parts, "\\2\\3", NULL);
  }
  return attempt;
}

RewriteList tool_actions_attempts(Span log) {
  g_autoptr(GRegex) pattern = g_regex_new(PATTERN, G_REGEX_RAW, 0, NULL);
  g_autoptr(GRegex) generic_op = g_regex_new(GENERIC_OP, G_REGEX_RAW, 0, NULL);
  GArray *attempts = g_array_new(false, false, sizeof(Rewrite));
  for (Span line; span_next_line(&log, &line);) {
    g_autofree char *text = span_copy(line);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, text, 0, &match))
      continue;
    Rewrite attempt = read_attempt(match, generic_op);
    g_array_append_val(attempts, attempt);
  }
  return (RewriteList){(Rewrite *)attempts->data, (int)attempts->len};
}
