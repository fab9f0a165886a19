// Connects completions/ to Readline's Tab key.
#include "repl/prompt/prompt.h"
#include <readline/readline.h>

#include "completions/complete.h"
#include "repl/dispatch/command.h"
#include "repl/view/terminal.h"

static Session *session;
static Candidates *offered;
static GString *earlier; // The lines of the entry before the one that is being typed.

/// The word as far as all candidates agree. If it is only inside them, it stays as typed.
static Span common_start(const Candidates *candidates) {
  Span common = span_of(((const Candidate *)candidates->list->pdata[0])->text);
  if (candidates->inside && candidates->list->len > 1)
    return span_of(candidates->word);
  EACH (const Candidate, candidate, candidates->list)
    while (strncmp(candidate->text, common.data, common.length) != 0 ||
           (common.data[common.length] & 0xc0) == 0x80)
      common.length--;
  return common;
}

/// Readline breaks no words here: `line` is all that stands before the cursor.
static char **complete(const char *line, int start G_GNUC_UNUSED, int end G_GNUC_UNUSED) {
  rl_attempted_completion_over = 1;
  rl_sort_completion_matches = 0;
  const char *last_line = strrchr(line, '\n') ? strrchr(line, '\n') + 1 : line;
  g_clear_pointer(&offered, candidates_free);
  g_autofree char *entry = g_strconcat(earlier->str, line, NULL);
  offered = complete_line(command_syntaxes(), session, entry);
  offered->start -= MIN(offered->start, earlier->len);
  if (!offered->list->len && last_line != line) {
    candidates_free(offered);
    offered = complete_line(command_syntaxes(), session, last_line);
    offered->start += last_line - line;
  }
  guint count = offered->list->len;
  if (!count)
    return NULL;
  char **matches = g_new0(char *, count + 2);
  matches[0] =
      g_strdup_printf("%.*s%.*s", (int)offered->start, line, SPAN_ARGS(common_start(offered)));
  for (guint i = 0; count > 1 && i < count; i++)
    matches[i + 1] = g_strdup_printf("%.*s%s", (int)offered->start, line,
                                     ((const Candidate *)offered->list->pdata[i])->text);
  rl_completion_append_character = (guchar)((const Candidate *)offered->list->pdata[0])->suffix;
  return matches;
}

/// One a line with its description; in columns if there is none, or if that takes many screens.
static void display(char **matches G_GNUC_UNUSED, int count G_GNUC_UNUSED,
                    int longest G_GNUC_UNUSED) {
  TerminalSize size = terminal_size();
  int width = 0;
  bool described = false;
  EACH (const Candidate, candidate, offered->list) {
    width = MAX(width, (int)strlen(candidate->text) + 2);
    described |= *candidate->description != '\0';
  }
  described &= (int)offered->list->len <= MAX(size.rows, rl_completion_query_items);
  guint columns = described ? 1 : MAX(1, size.columns / MAX(width, 1)), index = 0;
  g_autoptr(GString) list = g_string_new("\n");
  EACH (const Candidate, candidate, offered->list) {
    index++;
    bool ends_row = index % columns == 0 || index == offered->list->len;
    g_autofree char *cell =
        g_strdup_printf("%-*s%.*s", width, candidate->text,
                        described ? MAX(size.columns - width - 1, 0) : 0, candidate->description);
    text_append_visible(list, span_of(ends_row ? g_strchomp(cell) : cell));
    g_string_append(list, ends_row ? "\n" : "");
  }
  fputs(list->str, rl_outstream);
  rl_on_new_line();
  rl_redisplay();
}

void tab_note_line(const char *line) {
  if (line)
    g_string_append_printf(earlier, "%.*s ", (int)strlen(line) - g_str_has_suffix(line, "\\"),
                           line);
  else
    g_string_truncate(earlier, 0);
}

void tab_install(Session *own_session) {
  earlier = g_string_new(NULL);
  session = own_session;
  rl_completer_word_break_characters = "";
  rl_attempted_completion_function = complete;
  rl_completion_display_matches_hook = display;
}
