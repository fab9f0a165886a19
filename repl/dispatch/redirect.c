// Lines that end in `| PROGRAM`, `> FILE` or `>> FILE`.
#include "lib/session/files.h"
#include "lib/support/file.h"
#include "repl/dispatch/command.h"
#include "repl/dispatch/loop.h"

static bool may_redirect(const Command *command) {
  if (!command || command->traits & NEEDS_USER)
    return false;
  for (const Param *param = command->syntax.params; param->key; param++)
    if (param->kind >= PARAM_PIPELINE || (param->words && g_strv_contains(param->words, ">")))
      return false;
  return true;
}

/// The first sign that is a word of its own and not quoted; empty if there is none.
static Span find_sign(const char *line) {
  static const CommandSyntax any_words = {"", .params = {{"words", PARAM_WORD, .repeated = true}}};
  ArgumentReader reader = syntax_reader(&any_words, line);
  g_auto(Argument) word = {0};
  while (syntax_next(&reader, &word))
    if (span_is(word.raw, "|") || span_is(word.raw, ">") || span_is(word.raw, ">>"))
      return word.raw;
  return (Span){0};
}

static char *read_path(Session *session, Span sign, GError **error) {
  static const CommandSyntax one_file = {">", .params = {{"file", PARAM_FILE}}};
  g_autoptr(json_t) words = syntax_bind(&one_file, sign.data, error);
  if (!words)
    return NULL;
  if (!json_object_size(words)) {
    fail(error, FAILURE_USAGE, "%.*s needs a file after it", SPAN_ARGS(sign));
    return NULL;
  }
  g_autofree char *path = file_expand_home(json_get_string(words, "file"));
  bool is_allowed = output_goes_to(path) || session_check_output(session, path, false, error);
  return is_allowed ? g_steal_pointer(&path) : NULL;
}

bool redirect_run_line(Shell *shell, const char *line, const char *body, GError **error) {
  bool might = strpbrk(line, "|>") && may_redirect(command_find(syntax_command_name(line)));
  Span sign = might ? find_sign(line) : (Span){0};
  if (!sign.length)
    return command_run_line(shell, line, body, error);
  if (!command_check_trusted("a pipe or a redirection", error))
    return false;
  bool is_pipe = span_is(sign, "|");
  if (is_pipe && !span_trim(span_of(span_end(sign))).length)
    return fail(error, FAILURE_USAGE, "| needs a program after it");
  g_autofree char *path = is_pipe ? NULL : read_path(&shell->session, sign, error);
  if (!is_pipe && !path)
    return false;

  g_autofree char *own = g_strndup(line, sign.data - line);
  GString *outer = output_begin_capture();
  bool ok = command_run_line(shell, own, body, error);
  g_autoptr(GString) text = output_end_capture(outer);
  // What a failing command printed is passed on too, but an old file is not emptied for it.
  if (!ok && !text->len)
    return false;
  g_autoptr(GError) failure = NULL;
  if (is_pipe)
    pipe_into(shell, span_end(sign), span_of_string(text), &failure);
  else if (output_goes_to(path))
    output_bytes(span_of_string(text));
  else if (span_is(sign, ">"))
    session_write_file(&shell->session, path, span_of_string(text), false, &failure);
  else
    session_append_to_file(&shell->session, path, span_of_string(text), &failure);
  return ok && (!failure || fail_with(error, &failure));
}
