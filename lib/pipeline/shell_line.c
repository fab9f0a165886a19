#include "lib/pipeline/shell_line.h"

#include "lib/support/error.h"

static const char *const joints[] = {
    [JOINT_THEN] = ";", [JOINT_PIPE] = "|", [JOINT_AND] = "&&", [JOINT_OR] = "||"};

const char *shell_joint_text(ShellJoint joint) {
  return joints[joint];
}

static void command_free(void *data) {
  ShellCommand *command = data;
  g_ptr_array_unref(command->words);
  g_ptr_array_unref(command->expanding);
  g_free(command->input);
  g_free(command->output);
  g_free(command->errors);
  g_free(command->unusual);
  g_free(command);
}

static ShellCommand *add_command(GPtrArray *commands, ShellJoint joint) {
  ShellCommand *command = g_new(ShellCommand, 1);
  *command =
      (ShellCommand){joint, g_ptr_array_new_null_terminated(1, g_free, true), g_ptr_array_new()};
  g_ptr_array_add(commands, command);
  return command;
}

static const char *skip_spaces(const char *text) {
  return text + strspn(text, " \t\r\n");
}

/// Null if a quote is never closed.
static char *take_word(const char **text, bool *expands) {
  g_autoptr(GString) word = g_string_new(NULL);
  const char *at = *text;
  char quote = 0;
  for (; *at && (quote || !strchr(" \t\r\n|&;<>", *at)); at++) {
    if (quote ? *at == quote : *at == '"' || *at == '\'') {
      quote = quote ? 0 : *at;
    } else if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$", at[1])))) {
      if (*++at != '\n')
        g_string_append_c(word, *at);
    } else {
      *expands |= quote != '\'' && (*at == '$' || *at == '`');
      g_string_append_c(word, *at);
    }
  }
  *text = at;
  return quote ? NULL : g_strdup(word->str);
}

static void replace(char **field, const char *value) {
  g_free(*field);
  *field = g_strdup(value);
}

static void redirect(ShellCommand *command, const char *sign, const char *target) {
  bool to_output = g_strv_contains(STRINGS(">", "1>", ">>", "&>"), sign);
  if (strcmp(sign, "<") == 0) {
    replace(&command->input, target);
  } else if (strcmp(sign, "2>") == 0 && !command->merges_errors) {
    replace(&command->errors, target);
  } else if (strcmp(sign, "2>&") == 0 && strcmp(target, "1") == 0 && !command->errors) {
    command->merges_errors = true;
  } else if (to_output && !command->output) {
    if (command->merges_errors) // Standard error stays where standard output went until now.
      replace(&command->errors, "-");
    replace(&command->output, target);
    command->appends = strcmp(sign, ">>") == 0;
    command->merges_errors = *sign == '&';
  } else {
    replace(&command->unusual, sign);
  }
}

/// The length of the redirection operator that `text` starts with, or 0.
static size_t redirection_length(const char *text) {
  size_t start = *text == '&' ? 1 : strspn(text, G_CSET_DIGITS);
  if (text[start] != '<' && text[start] != '>')
    return 0;
  return start + 1 + (text[start + 1] == text[start] || text[start + 1] == '&');
}

GPtrArray *shell_line_parse(const char *text, GError **error) {
  g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func(command_free);
  ShellCommand *command = add_command(commands, JOINT_THEN);
  for (const char *at = skip_spaces(text); *at; at = skip_spaces(at)) {
    g_autofree char *sign = g_strndup(at, redirection_length(at));
    if (!*sign && strchr("|&;", *at)) {
      ShellJoint joint = JOINT_OR;
      while (joint != JOINT_THEN && !g_str_has_prefix(at, joints[joint]))
        joint--;
      if (joint == JOINT_THEN && *at == '&')
        replace(&command->unusual, "&");
      at += strlen(joints[joint]);
      command = add_command(commands, joint);
      continue;
    }
    at = skip_spaces(at + strlen(sign));
    bool expands = false;
    g_autofree char *word = take_word(&at, &expands);
    if (!word) {
      fail(error, FAILURE_USAGE, "a quote is never closed in: %.200s", text);
      return NULL;
    }
    if (*sign) {
      redirect(command, sign, word);
      continue;
    }
    if (expands)
      g_ptr_array_add(command->expanding, word);
    g_ptr_array_add(command->words, g_steal_pointer(&word));
  }
  return g_steal_pointer(&commands);
}
