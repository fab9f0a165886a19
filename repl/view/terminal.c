#include "repl/view/terminal.h"

#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/program.h"

TerminalSize terminal_size(void) {
  struct winsize size;
  for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
    if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col >= 10)
      return (TerminalSize){size.ws_row, size.ws_col};
  TerminalSize usual = {24, isatty(STDOUT_FILENO) ? 80 : 160};
  text_to_int(g_getenv("COLUMNS") ?: "", 10, 10000, &usual.columns);
  return usual;
}

bool terminal_is_capable(void) {
  return strcmp(g_getenv("TERM") ?: "dumb", "dumb") != 0;
}

char *terminal_wrap(const char *text, int column, int indent) {
  int width = CLAMP(terminal_size().columns - 1, 40, 120);
  GString *out = g_string_new(NULL);
  for (Span rest = span_of(text), line; span_next_line(&rest, &line); column = 0) {
    bool is_prose = !span_starts_with(line, " ") && !span_starts_with(line, "exec @");
    for (int room = MAX(width - column, 1); is_prose && (int)line.length > room;
         room = width - indent) {
      const char *space = memrchr(line.data, ' ', room + 1) ?: memchr(line.data, ' ', line.length);
      if (!space)
        break;
      g_string_append_printf(out, "%.*s\n%*s", (int)(space - line.data), line.data, indent, "");
      line = span_between(space + strspn(space, " "), span_end(line));
    }
    text_append(span_between(line.data, rest.length ? rest.data : strchr(line.data, '\0')), out);
  }
  return g_string_free(out, false);
}

static bool overflows(Span text) {
  TerminalSize size = terminal_size();
  int rows = 0;
  for (Span line; rows < size.rows && span_next_line(&text, &line);) {
    int width = 0;
    for (const char *at = line.data; at < span_end(line); at++) {
      if (*at == '\x1b')
        at = memchr(at, 'm', span_end(line) - at) ?: at;
      else
        width += (*at & 0xc0) != 0x80;
    }
    rows += 1 + MAX(width - 1, 0) / size.columns;
  }
  return rows >= size.rows;
}

bool terminal_page(Span text) {
  const char *chosen = g_getenv("MLIRSH_PAGER") ?: g_getenv("PAGER");
  if (!overflows(text) || (chosen ? !*chosen : !terminal_is_capable()))
    return false;
  g_autofree char *less = chosen ? NULL : g_find_program_in_path("less");
  AUTO_CLOSE int input = chosen || less ? file_in_memory(text, NULL) : -1;
  g_autofree char *command =
      g_strconcat("export LESS=\"${LESS-FRX}\"; ", chosen ?: "exec less", NULL);
  int status = 0;
  if (input < 0 || !program_run(SHELL_COMMAND(command), input, &status, NULL))
    return false;
  interrupt_clear(); // Ctrl-C in the pager was the pager's.
  return !WIFEXITED(status) || WEXITSTATUS(status) < 126;
}
