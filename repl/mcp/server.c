#include "repl/mcp/server.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "repl/mcp/message.h"
#include "repl/view/views.h"

enum { WAITING_LIMIT = 1024 };

/// Input that ends within this many seconds of its last request is a batch, whose answers are
/// wanted. Input that stays open for longer, and then ends, is a client that is leaving.
static const double BATCH_ENDS_WITHIN = 0.25;

static struct {
  MessageReader reader;
  GQueue waiting;         // Messages.
  const Message *running; // The request under way.
  bool cancelled;         // That request is.
  double heard_at;        // When the last message but for pings was queued.
  double silent_at;       // When the input was last seen open and empty.
  bool ended;
  bool abandoned; // No answer is wanted any more.
} input;

json_t *mcp_answer(Shell *shell, Span text) {
  MessageReader reader = {0};
  message_reader_add(&reader, text);
  g_autoptr(Message) message = message_reader_finish(&reader);
  return message ? mcp_outcome(shell, message) : NULL;
}

static void cancel_running(void) {
  input.cancelled = true;
  interrupt_request();
}

static void abandon(void) {
  input.abandoned = true;
  if (input.running)
    cancel_running();
}

static void reply(const Message *request, const json_t *outcome) {
  g_autofree char *line = outcome ? message_reply_line(request, outcome) : NULL;
  if (line && !file_write_fd(STDOUT_FILENO, span_of(line)))
    abandon();
}

static bool has_method(const Message *message, const char *method) {
  return g_strcmp0(json_get_string(message->body, "method"), method) == 0;
}

static bool has_id(const Message *message, const json_t *id) {
  return message && json_equal(json_object_get(message->body, "id"), id);
}

static void cancel(const json_t *id) {
  if (has_id(input.running, id))
    cancel_running();
  for (GList *link = input.waiting.head; link; link = link->next)
    if (has_id(link->data, id)) {
      message_free(link->data);
      g_queue_delete_link(&input.waiting, link);
      return;
    }
}

static void end_line(void) {
  g_autoptr(Message) message = message_reader_finish(&input.reader);
  if (!message)
    return;
  if (!message->id && has_method(message, "notifications/cancelled")) {
    cancel(json_object_get(json_object_get(message->body, "params"), "requestId"));
    return;
  }
  if (!has_method(message, "ping"))
    input.heard_at = clock_seconds();
  g_queue_push_tail(&input.waiting, g_steal_pointer(&message));
}

static void read_some(void) {
  char buffer[1 << 16];
  ssize_t length = read(STDIN_FILENO, buffer, sizeof buffer);
  for (const char *at = buffer, *end = buffer + MAX(length, 0); at < end;) {
    const char *newline = memchr(at, '\n', end - at);
    message_reader_add(&input.reader, span_between(at, newline ?: end));
    if (newline)
      end_line();
    at = newline ? newline + 1 : end;
  }
  if (length == 0 || (length < 0 && errno != EINTR)) {
    end_line();
    input.ended = true;
    if (input.silent_at - input.heard_at > BATCH_ENDS_WITHIN)
      abandon();
  }
}

/// Reads what has come, without waiting for more.
static void catch_up(void) {
  while (!input.ended && input.waiting.length < WAITING_LIMIT) {
    double now = clock_seconds();
    int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0);
    if (ready == 0)
      input.silent_at = now;
    if (ready <= 0)
      return;
    read_some();
  }
}

static void answer_pings(void) {
  for (GList *link = input.waiting.head, *next = NULL; link; link = next) {
    next = link->next;
    if (!has_method(link->data, "ping"))
      continue;
    g_autoptr(Message) ping = link->data;
    g_queue_delete_link(&input.waiting, link);
    g_autoptr(json_t) outcome = mcp_outcome(NULL, ping);
    reply(ping, outcome);
  }
}

static void listen_during_call(void) {
  if (!input.running)
    return;
  catch_up();
  answer_pings();
  if (poll(&(struct pollfd){STDOUT_FILENO, 0, 0}, 1, 0) > 0) // Its reader is gone.
    abandon();
}

void mcp_listen(const char *progress G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
  interrupt_listen();
}

static void serve_request(Shell *shell, const Message *request) {
  input.running = request;
  shell->at_last_command = input.ended && !input.waiting.length;
  g_autoptr(json_t) outcome = mcp_outcome(shell, request);
  input.running = NULL;
  if (input.cancelled) // A cancelled request gets no reply.
    interrupt_clear();
  else
    reply(request, outcome);
  input.cancelled = false;
}

/// Standard output is the protocol's, so what FILE and -c had to say goes to standard error.
static void report_start_up(const Shell *shell) {
  g_autoptr(json_t) record = output_take_record();
  g_autoptr(GString) text = g_string_new(NULL);
  size_t index = 0;
  json_t *diagnostic = NULL;
  json_array_foreach (json_object_get(record, "diagnostics"), index, diagnostic)
    diagnostic_append(text, diagnostic, shell->session.plan->source, false);
  fprintf(stderr, "%s%s%s", text->str, json_get_string(record, "log"),
          json_get_string(record, "output"));
}

LoopStatus mcp_serve(Shell *shell, LoopStatus so_far) {
  report_start_up(shell);
  interrupt_set_listener(listen_during_call);
  while (so_far == LOOP_OK && !interrupt_requested()) {
    catch_up();
    if (input.abandoned || (input.ended && !input.waiting.length))
      break;
    g_autoptr(Message) request = g_queue_pop_head(&input.waiting);
    if (request)
      serve_request(shell, request);
    else
      read_some();
  }
  g_queue_clear_full(&input.waiting, (GDestroyNotify)message_free);
  return interrupt_requested() ? LOOP_INTERRUPTED : so_far;
}
