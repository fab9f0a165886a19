#include "repl/mcp/server.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "lib/support/interrupt.h"
#include "repl/diagnostic_text.h"
#include "repl/mcp/tools.h"

enum { MESSAGE_LIMIT = 64 << 20, WAITING_LIMIT = 1024 };
enum {
  PARSE_ERROR = -32700,
  INVALID_REQUEST = -32600,
  NO_SUCH_METHOD = -32601,
  INVALID_PARAMS = -32602
};

/// The newest first.
static const char *const versions[] = {"2025-11-25", "2025-06-18", "2024-11-05", NULL};

static struct {
  GString *partial; // The start of a line.
  bool skipping;    // The rest of a line that is too long.
  bool ended;
  GQueue waiting;        // Whole lines, as GStrings.
  guint screened;        // How many of the first of them the running call has been checked against.
  const json_t *running; // The id of the tool call under way.
  bool cancelled;
} input;

static json_t *error_reply(json_t *id, int code, const char *message) {
  return json_pack("{ss sO? s{si so}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
                   "message", json_text(message));
}

static json_t *result_reply(json_t *id, json_t *result) {
  return json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result);
}

static json_t *initialize(const json_t *params) {
  const char *wanted = json_get_string(params, "protocolVersion");
  return json_pack(
      "{ss s{s{}} s{ss ss} ss}", "protocolVersion",
      wanted && g_strv_contains(versions, wanted) ? wanted : versions[0], "capabilities", "tools",
      "serverInfo", "name", "mlirsh", "version", MLIRSH_VERSION, "instructions",
      "One session holds an MLIR module and a pass pipeline. Call load, then add, then run, diff "
      "or stats. Steps count from 1; step 0 is the source. A pass that crashes loses nothing.");
}

static json_t *call_tool(Shell *shell, json_t *id, const json_t *params) {
  const char *name = json_get_string(params, "name");
  json_t *arguments = json_object_get(params, "arguments");
  if (!name || (arguments && !json_is_object(arguments)))
    return error_reply(id, INVALID_PARAMS, "tools/call needs a name, and arguments as an object");
  input.running = id;
  input.screened = 0;
  g_autoptr(json_t) result = mcp_call_tool(shell, name, arguments);
  input.running = NULL;
  if (input.cancelled) { // A cancelled request gets no reply.
    input.cancelled = false;
    interrupt_clear();
    return NULL;
  }
  return result ? result_reply(id, g_steal_pointer(&result))
                : error_reply(id, INVALID_PARAMS, "there is no such tool");
}

json_t *mcp_answer(Shell *shell, Span text) {
  json_error_t problem;
  g_autoptr(json_t) message = json_loadb(text.data, text.length, JSON_DECODE_ANY, &problem);
  if (!message)
    return error_reply(NULL, PARSE_ERROR, problem.text);
  json_t *id = json_object_get(message, "id"), *params = json_object_get(message, "params");
  const char *method = json_get_string(message, "method");
  bool valid_id = json_is_string(id) || json_is_integer(id);
  if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
    return NULL; // A response, though this server asks nothing.
  if (!method || g_strcmp0(json_get_string(message, "jsonrpc"), "2.0") != 0 || (id && !valid_id))
    return error_reply(valid_id ? id : NULL, INVALID_REQUEST, "this is not a JSON-RPC 2.0 request");
  if (!id)
    return NULL;
  if (strcmp(method, "tools/call") == 0)
    return call_tool(shell, id, params);
  json_t *result = strcmp(method, "initialize") == 0   ? initialize(params)
                   : strcmp(method, "ping") == 0       ? json_object()
                   : strcmp(method, "tools/list") == 0 ? mcp_list_tools()
                                                       : NULL;
  return result ? result_reply(id, result)
                : error_reply(id, NO_SUCH_METHOD, "there is no such method");
}

static void send_reply(json_t *reply) {
  if (reply && !output_json_line(reply, NULL))
    input.ended = true;
  json_decref(reply);
}

/// Deals with what cannot wait for the running tool. False if the line has to take its turn.
static bool handle_at_once(const GString *line) {
  g_autoptr(json_t) message = line->len < 4096 ? json_loads(line->str, 0, NULL) : NULL;
  const char *method = json_get_string(message, "method") ?: "";
  if (strcmp(method, "notifications/cancelled") == 0 &&
      json_equal(json_object_get(json_object_get(message, "params"), "requestId"), input.running)) {
    input.cancelled = true;
    interrupt_request();
  }
  if (strcmp(method, "ping") == 0)
    send_reply(mcp_answer(NULL, span_of(line->str)));
  return strcmp(method, "ping") == 0;
}

static void end_line(void) {
  g_autoptr(GString) line = g_steal_pointer(&input.partial);
  if (line && !input.skipping && span_trim((Span){line->str, line->len}).length)
    g_queue_push_tail(&input.waiting, g_steal_pointer(&line));
  input.skipping = false;
}

static void read_some(void) {
  char buffer[1 << 16];
  ssize_t length = read(STDIN_FILENO, buffer, sizeof buffer);
  for (const char *at = buffer, *end = buffer + MAX(length, 0); at < end;) {
    const char *newline = memchr(at, '\n', end - at);
    input.partial = g_string_append_len(input.partial ?: g_string_new(NULL), at,
                                        input.skipping ? 0 : (newline ?: end) - at);
    if (input.partial->len > MESSAGE_LIMIT) {
      send_reply(error_reply(NULL, INVALID_REQUEST,
                             "a message is limited to 64 MiB; load large IR from a file"));
      g_string_truncate(input.partial, 0);
      input.skipping = true;
    }
    if (newline)
      end_line();
    at = newline ? newline + 1 : end;
  }
  if (length == 0 || (length < 0 && errno != EINTR)) {
    end_line();
    input.ended = true;
  }
}

void mcp_listen(const char *progress G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
  if (!input.running)
    return;
  if (!input.ended && input.waiting.length < WAITING_LIMIT &&
      poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) > 0)
    read_some();
  // A line may have come in the same read as the running request, so each is looked at once.
  for (GString *line = NULL; (line = g_queue_peek_nth(&input.waiting, input.screened));)
    if (handle_at_once(line))
      g_string_free(g_queue_pop_nth(&input.waiting, input.screened), true);
    else
      input.screened++;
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
  while (so_far == LOOP_OK && !interrupt_requested() && (!input.ended || input.waiting.length)) {
    g_autoptr(GString) line = g_queue_pop_head(&input.waiting);
    if (line)
      send_reply(mcp_answer(shell, (Span){line->str, line->len}));
    else
      read_some();
  }
  return interrupt_requested() ? LOOP_INTERRUPTED : so_far;
}
