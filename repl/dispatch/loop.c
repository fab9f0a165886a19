#include "repl/dispatch/loop.h"

#include "lib/pipeline/scanner.h"
#include "lib/session/files.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"

/// One whole command.
typedef struct {
  GString *typed;   // Every line, for the history.
  GString *command; // With continuations joined.
  GString *body;    // The here-document, or null.
  size_t words;     // How much of the command comes before its <<END.
  int line;
  Scanner scanner; // What the lines so far leave open.
} Entry;

static void entry_clear(Entry *entry) {
  g_string_free(entry->typed, true);
  g_string_free(entry->command, true);
  if (entry->body)
    g_string_free(entry->body, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Entry, entry_clear)

static bool is_comment(Span line) {
  return span_starts_with(line, "#") || span_starts_with(line, "//");
}

/// Brackets join lines only in MLIR text. In a file's name or a shell command they mean nothing.
static bool brackets_count(const char *text) {
  const Command *command = command_find(syntax_command_name(text));
  if (!command)
    return false;
  ArgumentReader reader = syntax_reader(&command->syntax, text);
  g_auto(Argument) argument = {0};
  while (syntax_next(&reader, &argument)) {
    ParamKind kind = argument.param ? argument.param->kind : PARAM_WORD;
    if (kind == PARAM_LITERAL || kind == PARAM_OPTION || kind == PARAM_PIPELINE)
      return !strchr("!<", *argument.raw.data);
  }
  return false;
}

/// Adds a line to the command, and says whether more must follow.
static bool add_line(Entry *entry, Span line) {
  bool continued = line.length && span_end(line)[-1] == '\\';
  bool was_open = !scanner_is_complete(&entry->scanner);
  g_string_append_printf(entry->command, "%.*s ", (int)line.length - continued, line.data);
  entry->scanner.rest = line;
  scanner_finish(&entry->scanner);
  if (continued)
    return true;
  return !scanner_is_complete(&entry->scanner) && (was_open || brackets_count(entry->command->str));
}

static bool read_line(Reader *reader, Entry *entry, GString *line, size_t limit, GError **error) {
  if (!reader->read(reader, line, entry->command->len > 0, limit, error))
    return false;
  if (reader->remember)
    g_string_append_printf(entry->typed, "%s%s", entry->typed->len ? "\n" : "", line->str);
  return true;
}

/// The `<<` that opens a command's here-document. In a file's name or a shell command it is none.
static const char *find_arrows(const char *text) {
  const Command *command = command_find(syntax_command_name(text));
  if (!command || !syntax_param_of_kind(&command->syntax, PARAM_HEREDOC))
    return NULL;
  static const CommandSyntax plain_words = {0};
  ArgumentReader reader = syntax_reader(&plain_words, text);
  g_auto(Argument) word = {0};
  while (syntax_next(&reader, &word) && *word.raw.data != '!')
    if (span_starts_with(word.raw, "<<"))
      return word.raw.data;
  return NULL;
}

static bool read_body(Reader *reader, Entry *entry, GError **error) {
  const char *arrows = find_arrows(entry->command->str);
  if (!arrows)
    return true;
  g_autofree char *end = g_strstrip(g_strdelimit(g_strdup(arrows + 2), "'\"", ' '));
  if (!*end)
    return fail(error, FAILURE_USAGE, "<< needs the word that ends the text, as in <<END");
  entry->words = arrows - entry->command->str;
  entry->body = g_string_new(NULL);
  g_autoptr(GString) line = g_string_new(NULL);
  while (read_line(reader, entry, line,
                   file_size_limit() - MIN(entry->body->len, file_size_limit()), error)) {
    if (span_is(span_trim(span_of(line->str)), end))
      return true;
    g_string_append_c(g_string_append(entry->body, line->str), '\n');
  }
  if (*error)
    return false;
  return fail(error, FAILURE_USAGE, "the input ended before a line that says %s", end);
}

/// False at the end of the input, or with `error` set.
static bool read_entry(Reader *reader, Entry *entry, GError **error) {
  g_autoptr(GString) line = g_string_new(NULL);
  for (bool more = true; more;) {
    bool started = entry->command->len > 0;
    if (!started)
      g_string_truncate(entry->typed, 0);
    bool got = read_line(reader, entry, line, COMMAND_SIZE_LIMIT, error);
    entry->line = started ? entry->line : reader->line;
    if (!got) // What is left open is for the command's own parser to point at.
      return started && !*error;
    Span text = span_trim(span_of(line->str));
    // A pasted lit command goes on in lines that look like comments.
    bool continues_run_line = started && span_find(text, "RUN:");
    bool is_skipped = is_comment(text) ? !continues_run_line : !started && !text.length;
    if (!is_skipped)
      more = add_line(entry, text);
    if (entry->command->len > COMMAND_SIZE_LIMIT + 1)
      return fail(error, FAILURE_USAGE, "this command is longer than the limit of %s",
                  figure_bytes(COMMAND_SIZE_LIMIT).text);
  }
  g_string_truncate(entry->command, entry->command->len - 1);
  return read_body(reader, entry, error);
}

LoopStatus loop_conclude(Shell *shell, const char *line, const char *where, GError **failure) {
  if (shell->journal && !shell->depth)
    journal_save(shell->journal);
  command_show_warnings(&shell->session);
  output_end_command(*failure ? NULL : failure);
  if (output_format() == OUTPUT_JSON) {
    g_autoptr(json_t) record = json_pack("{so sb}", "command", json_text(line), "ok", !*failure);
    json_object_update_new(record, output_take_record());
    if (*failure)
      json_object_set_new(record, "error", failure_to_json(*failure));
    if (where)
      json_object_set_new(record, "where", json_text(where));
    shell->quitting |= !output_json_line(record, *failure ? NULL : failure);
  } else if (*failure) {
    output_failure(*failure, where);
  }
  engine_tidy(shell->session.engine);
  shell->quitting |= output_is_closed();
  if (output_is_closed())
    return LOOP_OUTPUT_CLOSED;
  return interrupt_requested() ? LOOP_INTERRUPTED : *failure ? LOOP_FAILED : LOOP_OK;
}

LoopStatus loop_run(Shell *shell, Reader *reader) {
  LoopStatus worst = LOOP_OK;
  bool at_prompt = !reader->name;
  while (!shell->quitting) {
    g_auto(Entry) entry = {.typed = g_string_new(NULL),
                           .command = g_string_new(NULL),
                           .scanner = {.rules = SCAN_SQUARE_BRACKETS}};
    g_autoptr(GError) failure = NULL;
    bool got = read_entry(reader, &entry, &failure);
    if (!got && !failure)
      break;
    if (at_prompt && interrupt_requested())
      continue;
    if (got && reader->remember)
      reader->remember(entry.typed->str);
    output_set_interactive(at_prompt);
    output_begin_command(entry.command->str);
    shell->at_last_command = reader->is_last && reader_is_exhausted(reader);
    g_autofree char *words =
        g_strndup(entry.command->str, entry.body ? entry.words : entry.command->len);
    if (got)
      redirect_run_line(shell, words, entry.body ? entry.body->str : NULL, &failure);
    g_autofree char *where = at_prompt ? NULL : g_strdup_printf("%s:%d", reader->name, entry.line);
    // Past the depth limit, only the innermost and the outermost script say so.
    bool silent = shell->too_deep && shell->depth > 0 && shell->depth < SOURCE_DEPTH_LIMIT;
    LoopStatus status =
        silent ? LOOP_FAILED : loop_conclude(shell, entry.command->str, where, &failure);
    worst = MAX(worst, status);
    if (status == LOOP_FAILED && reader->after_failure)
      reader->after_failure(reader, entry.command->str);
    shell->too_deep &= shell->depth > 0;
    if (!at_prompt && worst != LOOP_OK &&
        (!shell->keep_going || !got || worst == LOOP_INTERRUPTED || shell->too_deep))
      break;
  }
  return at_prompt ? LOOP_OK : worst;
}

LoopStatus loop_run_file(Shell *shell, const char *path, bool is_last) {
  bool is_stdin = strcmp(path, "-") == 0;
  FILE *file = is_stdin ? stdin : fopen(path, "re");
  if (!file) {
    g_autoptr(GError) failure = NULL;
    fail_errno(&failure, "read %s", path);
    return loop_conclude(shell, path, NULL, &failure);
  }
  shell->stdin_is_script |= is_stdin;
  session_note_input(&shell->session, is_stdin ? "/dev/stdin" : path);
  Reader reader = reader_for_file(file, is_stdin ? "<stdin>" : path);
  reader.is_last = is_last;
  LoopStatus status = loop_run(shell, &reader);
  if (!is_stdin)
    fclose(file);
  return status;
}
