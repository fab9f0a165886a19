// Defining passes of one's own.
#include "lib/session/define.h"
#include "lib/pipeline/definitions.h"
#include "lib/support/file.h"
#include "repl/commands/commands.h"

static bool define_script(Session *session, const char *name, const char *text, const char *script,
                          GError **error) {
  static const CommandSyntax redirection = {"<", .params = {{"file", PARAM_FILE}}};
  g_autofree char *line = g_strconcat("< ", text, NULL);
  g_autoptr(json_t) words = syntax_bind(&redirection, line, error);
  if (!words)
    return false;
  if (!json_object_size(words))
    return fail(error, FAILURE_USAGE, "define %s < needs a file", name);
  g_autofree char *path = file_expand_home(json_get_string(words, "file"));
  if (strcmp(path, "-") == 0)
    return fail(error, FAILURE_USAGE, "a script needs a file, so that `reload` can read it again");
  if (script_is_pdll(path) && !command_check_trusted("compiling PDLL", error))
    return false;
  return command_check_path(path, error) &&
         session_define_script(session, name, path, script, error);
}

static bool define(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  const char *name = json_get_string(arguments, "name"),
             *body = json_get_string(arguments, "body") ?: "";
  const char *script = json_get_string(arguments, "text");
  g_autofree char *rest = g_strstrip(g_strdup(body + (*body != '\0')));
  bool ok = false;
  if (*body == '<')
    ok = define_script(session, name, rest, script, error);
  else if (!*body == !script)
    fail(error, FAILURE_USAGE, "define needs one of PIPELINE, ! COMMAND, < FILE and <<END");
  else if (script)
    ok = session_define_script(session, name, NULL, script, error);
  else if (*body == '!')
    ok = command_check_trusted("a pass that starts a program", error) &&
         session_define_program(session, name, rest, error);
  else
    ok = session_define_pipeline(session, name, body, error);
  if (ok)
    output_confirm("defined %s; `add %s` uses it", name, name);
  return ok;
}

const Command define_commands[] = {
    {
        .syntax.name = "define",
        .syntax.summary = "Make a pass of your own from a pipeline, a program or a script",
        .syntax.details = "`define NAME PIPELINE` names a pipeline. `define NAME ! COMMAND` pipes "
                          "the IR through a "
                          "program; a non-zero exit, or output that does not parse, is a pass "
                          "failure. `define NAME < "
                          "FILE` applies PDL "
                          "patterns, a .pdll file or a transform script, and `define NAME <<END` "
                          "takes those from the "
                          "lines up to "
                          "END. In a pipeline or a script, `${NAME:-DEFAULT}` makes NAME an option "
                          "of the pass. Steps "
                          "follow a new definition at once, but a mark keeps the old one.",
        .syntax.example = "define tidy canonicalize,cse",
        .syntax.params = {{.key = "name",
                           .kind = PARAM_WORD,
                           .label = "NAME",
                           .help = "The name of the new pass"},
                          {.key = "body",
                           .kind = PARAM_PIPELINE,
                           .label = "PIPELINE|! COMMAND|< FILE|<<END",
                           .help = "What it does",
                           .optional = true},
                          {.key = "text",
                           .kind = PARAM_HEREDOC,
                           .help = "The patterns or the script itself"}},
        .run = define,
    },
    {0},
};
