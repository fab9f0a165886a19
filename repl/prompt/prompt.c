#include "repl/prompt/prompt.h"

#include <errno.h>
#include <locale.h>
#include <poll.h>
#include <readline/readline.h>
#include <signal.h>
#include <stdlib.h>

#include "lib/pipeline/host.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"
#include "repl/view/output.h"

/// The lines of a bracketed paste, which Readline returns as one string, that are still to come.
static GQueue pasted = G_QUEUE_INIT;

/// After Ctrl-Z and fg, the line being typed is drawn again.
static volatile sig_atomic_t resumed;

static void on_continue(int signal_number G_GNUC_UNUSED) {
  resumed = 1;
}

static void redraw_if_resumed(void) {
  if (resumed) {
    rl_on_new_line();
    rl_redisplay();
  }
  resumed = 0;
}

/// Waits for a key with signals blocked but for the wait itself, so that none slips in between the
/// check and the sleep. After Ctrl-C it gives Readline the end of the input, which ends the line.
static int read_key(FILE *stream) {
  for (;;) {
    sigset_t all, usual;
    sigfillset(&all);
    rl_check_signals();
    redraw_if_resumed();
    sigprocmask(SIG_BLOCK, &all, &usual);
    bool signalled = rl_pending_signal() || interrupt_requested();
    int ready = signalled ? 0 : ppoll(&(struct pollfd){fileno(stream), POLLIN, 0}, 1, NULL, &usual);
    int reason = errno;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    if (interrupt_requested() || (ready < 0 && reason != EINTR))
      return EOF;
    if (ready > 0 && !rl_pending_signal())
      return rl_getc(stream);
  }
}

static void append_word(GString *text, const char *lead, const char *word) {
  g_autofree char *line = g_strdelimit(g_strdup(word), "\n\t", '?');
  text_append_visible(g_string_append(text, lead), span_of(line));
}

/// Appends " (best, tiled)", the marks of the present plan.
static void append_marks(GString *text, const Session *session) {
  g_autoptr(GPtrArray) names = session_mark_names(session);
  int length = plan_length(session->plan);
  gsize before = text->len;
  EACH (const char, name, names) {
    const Plan *marked = session_find_mark(session, name, NULL);
    if (plan_length(marked) == length && plan_common_prefix(marked, session->plan) == length)
      append_word(text, text->len == before ? " (" : ", ", name);
  }
  if (text->len > before)
    g_string_append_c(text, ')');
}

static void append_topics(GString *text, const Session *session) {
  gsize before = text->len;
  for (size_t i = 0; i < json_array_size(session->debug_frames); i++) {
    g_autofree const char **topics = json_to_strings(json_array_get(session->debug_frames, i));
    EACH_STRING (topic, topics)
      append_word(text, text->len == before ? " debug:" : ",", topic);
  }
}

static char *prompt_text(const Session *session) {
  const Plan *plan = session->plan;
  GString *text = g_string_new("mlirsh");
  if (plan->source) {
    g_autofree char *name = g_path_get_basename(plan->source->name);
    append_word(text, " ", name);
  }
  append_marks(text, session);
  append_topics(text, session);
  if (plan->source || plan_length(plan))
    g_string_append_printf(text, " [%d]", plan_length(plan));
  return g_string_free(g_string_append(text, "> "), false);
}

static bool read_typed(Reader *reader, GString *line, bool continues, size_t limit G_GNUC_UNUSED,
                       GError **error) {
  if (interrupt_requested()) { // It stopped the last command, and goes for the rest of a paste too.
    g_queue_clear_full(&pasted, g_free);
    interrupt_clear();
  }
  if (!continues)
    tab_note_line(NULL);
  if (!pasted.length) {
    g_autofree char *prompt = continues ? g_strdup("...> ") : prompt_text(reader->data);
    resumed = 0;
    g_autofree char *typed = readline(prompt);
    if (!typed)
      fputc('\n', rl_outstream);
    if (!interrupt_check(error) || !typed)
      return false;
    g_auto(GStrv) lines = g_strsplit(typed, "\n", -1);
    EACH_STRING (each, lines)
      g_queue_push_tail(&pasted, g_strdup(each));
  }
  g_autofree char *next = g_queue_pop_head(&pasted);
  tab_note_line(g_string_assign(line, next ?: "")->str);
  return true;
}

static void greet(const Session *session, bool first_time) {
  output_report(STYLE_FAINT, "mlirsh " MLIRSH_VERSION " on MLIR " MLIRSH_MLIR_VERSION
                             ". `help` lists the commands; Tab completes; Ctrl-D leaves.\n");
  g_autofree char *tool = host_describe_tool();
  if (tool)
    output_report(STYLE_FAINT, "It runs %s.\n", tool);
  if (first_time)
    output_report(STYLE_PLAIN,
                  "To begin, try:\n%s"
                  "  add canonicalize,cse   append passes to the pipeline\n"
                  "  run                    print the result; diff shows what a step changed\n"
                  "  suggest                list the passes that would change this IR\n",
                  session->plan->source ? "" : "  load FILE.mlir         read a module\n");
}

Reader prompt_reader(Session *session) {
  setlocale(LC_CTYPE, "");
  rl_readline_name = "mlirsh";
  rl_outstream = output_is_terminal() ? stdout : stderr;
  rl_getc_function = read_key;
  rl_change_environment = 0;
  sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART}, NULL);
  tab_install(session);
  greet(session, !history_load());
  return (Reader){.read = read_typed, .remember = history_remember, .data = session};
}
