// Writing the session out in other forms.
#include "lib/export/export.h"
#include "repl/commands/commands.h"

static const char *const forms[] = {"script", "command", "test", "reproducer",
                                    "html",   "issue",   NULL};
static bool (*const exporters[])(Session *, GString *, GError **) = {
    export_script, export_command, export_test, export_reproducer, export_html, export_issue};

static bool export(Shell *shell, json_t *arguments, GError **error) {
  size_t form = 0;
  while (strcmp(forms[form], json_get_string(arguments, "form")) != 0)
    form++;
  // A script can hold any session.
  if (exporters[form] != export_script &&
      !command_check_needs(shell, "export", NEEDS_MODULE,
                           exporters[form] == export_reproducer || exporters[form] == export_html
                               ? CAN_HOLD_MODULE
                               : CAN_RUN_PASSES,
                           error))
    return false;
  g_autoptr(GString) text = g_string_new(NULL);
  return exporters[form](&shell->session, text, error) &&
         write_output_file(shell, arguments, (Span){text->str, text->len}, false, error);
}

const Command export_commands[] = {
    {
        .syntax.name = "export",
        .syntax.summary = "Write the session as a script, a command, a lit test, a reproducer, a "
                          "report or an issue",
        .syntax.details =
            "`script` holds the module, settings, definitions, pipeline and marks. `command` is "
            "for a "
            "POSIX "
            "shell. `test` has CHECK lines with captured names. `reproducer` is for mlir-opt "
            "--run-reproducer. `html` is one page with timing, op counts, each step's diff and the "
            "rewrites of small steps. `issue` is a bug report in Markdown, of the step that fails "
            "or miscompiles.",
        .syntax.example = "export html report.html",
        .syntax.params =
            {{.key = "form", .kind = PARAM_CHOICE, .help = "What to write", .words = forms},
             OUTPUT_FILE_PARAM,
             FORCE_PARAM},
        .run = export,
    },
    {0},
};
