// Writes the reference from the tables that the shell itself reads: as Markdown for
// docs/commands.md, or as scdoc for the man page.
// Usage: reference markdown|scdoc
#include "repl/commands/commands.h"
#include "repl/options.h"

static bool markdown;

/// Prose from the tables, in which `this` is code and nothing else is markup.
static void put_text(const char *text) {
  bool in_code = false;
  for (; *text; text++) {
    in_code ^= *text == '`';
    if (markdown ? !in_code && strchr("*_<[", *text) : strchr("*_\\#", *text) != NULL)
      putchar('\\');
    putchar(*text == '`' && !markdown ? '*' : *text);
  }
}

static void put_heading(int level, const char *title) {
  g_autofree char *upper = g_ascii_strup(title, -1);
  printf("\n%.*s %s\n\n", level + markdown, "####", markdown || level > 1 ? title : upper);
}

/// A name and what it means.
static void put_entry(const char *name, const char *meaning) {
  g_autofree char *code = g_strdup_printf("`%s`", name);
  fputs(markdown ? "- " : "", stdout);
  put_text(code);
  fputs(markdown ? ": " : "\n\t", stdout);
  put_text(meaning);
  fputs(markdown ? "\n" : "\n\n", stdout);
}

static void put_command(const CommandSyntax *syntax) {
  g_autofree char *usage = syntax_usage(syntax);
  g_autoptr(GString) text = g_string_new(NULL);
  g_string_printf(text, "%s. %s%s", syntax->summary, syntax->details ?: "",
                  syntax->details ? " " : "");
  for (const Param *param = syntax->params; param->key; param++)
    if (param->flag)
      g_string_append_printf(text, "`%s`: %s. ", param->flag, param->help);
  g_string_append_printf(text, "Example: `%s`", syntax->example);
  put_entry(usage, text->str);
}

int main(int argc, char **argv) {
  command_install(command_families);
  markdown = argc > 1 && strcmp(argv[1], "markdown") == 0;
  if (markdown)
    puts("# Command reference\n\nThis page is generated from the command table by "
         "`tools/reference.c`; `help` and `man mlirsh` say the same.\nN is a step number: 0 is the "
         "source, and leaving it out means the last step.");
  put_heading(1, "Options");
  for (const GOptionEntry *entry = option_table; entry->long_name; entry++) {
    g_autofree char *letter =
        entry->short_name ? g_strdup_printf("-%c, ", entry->short_name) : g_strdup("");
    g_autofree char *name =
        g_strconcat(letter, "--", entry->long_name, entry->arg_description ? " " : NULL,
                    entry->arg_description, NULL);
    put_entry(name, entry->description);
  }
  for (const CommandFamily *family = command_families; family->title; family++) {
    put_heading(1, family->title);
    for (const Command *const *list = family->lists; *list; list++)
      for (const Command *command = *list; command->syntax.name; command++)
        put_command(&command->syntax);
  }
  put_heading(1, "What set changes");
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *usual = setting_get(&settings_defaults, info);
    g_autofree char *text = g_strdup_printf("%s. At first `%s`.", info->help, usual);
    put_entry(info->name, text);
  }
  return fflush(stdout) != 0;
}
