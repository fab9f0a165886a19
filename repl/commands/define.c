// Defining passes of one's own.
#include "repl/commands/commands.h"

#include "lib/session/define.h"
#include "lib/support/file.h"

static bool define_script(Session *session, const char *name, const char *text, GError **error) {
  static const CommandSyntax redirection = {"<", .params = {{"file", PARAM_FILE}}};
  g_autofree char *line = g_strconcat("< ", text, NULL);
  g_autoptr(json_t) words = syntax_bind(&redirection, line, error);
  if (!words ||
      (!json_object_size(words) && !fail(error, FAILURE_USAGE, "define %s < needs a file", name)))
    return false;
  g_autofree char *path = file_expand_home(json_get_string(words, "file"));
  if (strcmp(path, "-") == 0)
    return fail(error, FAILURE_USAGE, "a script needs a file, so that `reload` can read it again");
  return command_check_path(path, error) && session_define_script(session, name, path, error);
}

static bool define(Shell *shell, json_t *arguments, GError **error) {
  const char *name = json_get_string(arguments, "name"), *body = json_get_string(arguments, "body");
  g_autofree char *rest = g_strstrip(g_strdup(body + (*body != '\0')));
  bool ok = *body == '!'   ? command_check_trusted("a pass that starts a program", error) &&
                                 session_define_program(name, rest, error)
            : *body == '<' ? define_script(&shell->session, name, rest, error)
                           : session_define_pipeline(&shell->session, name, body, error);
  if (ok)
    output_confirm("defined %s; `add %s` uses it", name, name);
  return ok;
}

const Command define_commands[] = {
    {{"define",
      "Make a pass of your own from a pipeline, a program or a script",
      "`define NAME PIPELINE` names a pipeline. `define NAME ! COMMAND` pipes the IR through a "
      "program; a non-zero exit, or output that does not parse, is a pass failure. `define NAME < "
      "FILE` applies PDL "
      "patterns or a transform script. Steps follow a new definition at once.",
      "define tidy canonicalize,cse",
      {{"name", PARAM_WORD, "NAME", "The name of the new pass"},
       {"body", PARAM_PIPELINE, "PIPELINE|! COMMAND|< FILE", "What it does"}}},
     0,
     define},
    {0},
};
