// What each MCP request is answered with, in every revision of the protocol that is served.
#include "repl/mcp/message.h"

#define META "io.modelcontextprotocol/"

enum {
  PARSE_ERROR = -32700,
  INVALID_REQUEST = -32600,
  NO_SUCH_METHOD = -32601,
  INVALID_PARAMS = -32602,
  UNSUPPORTED_VERSION = -32022
};

/// The newest first. That one is named in each request; the others are agreed by `initialize`.
static const char *const versions[] = {"2026-07-28", "2025-11-25", "2025-06-18", "2024-11-05",
                                       NULL};

static json_t *refusal(int code, const char *message, json_t *data) {
  return json_pack("{s{si so so*}}", "error", "code", code, "message", json_text(message), "data",
                   data);
}

static json_t *success(json_t *result) {
  return json_pack("{so}", "result", result);
}

static json_t *server_info(void) {
  return json_pack("{ss ss}", "name", "mlirsh", "version", MLIRSH_VERSION);
}

/// Takes `more`, and adds what a client is told first in any revision.
static json_t *introduction(json_t *more) {
  json_object_update_new(
      more, json_pack("{s{s{}} ss}", "capabilities", "tools", "instructions",
                      "One session holds an MLIR module and a pass pipeline. Call load, then add, "
                      "then run, diff or stats. Steps count from 1; step 0 is the source. A pass "
                      "that crashes loses nothing."));
  return more;
}

static json_t *call_tool(Shell *shell, const json_t *params) {
  const char *name = json_get_string(params, "name");
  json_t *arguments = json_object_get(params, "arguments");
  if (!name || (arguments && !json_is_object(arguments)))
    return refusal(INVALID_PARAMS, "tools/call needs a name, and arguments as an object", NULL);
  json_t *result = mcp_call_tool(shell, name, arguments);
  return result ? success(result) : refusal(INVALID_PARAMS, "there is no such tool", NULL);
}

static json_t *answer_in_any_revision(Shell *shell, const char *method, const json_t *params) {
  if (strcmp(method, "tools/call") == 0)
    return call_tool(shell, params);
  if (strcmp(method, "tools/list") == 0)
    return success(mcp_list_tools());
  return refusal(NO_SUCH_METHOD, "there is no such method", NULL);
}

static json_t *answer_with_handshake(Shell *shell, const char *method, const json_t *params) {
  if (strcmp(method, "ping") == 0)
    return success(json_object());
  if (strcmp(method, "initialize") != 0)
    return answer_in_any_revision(shell, method, params);
  const char *wanted = json_get_string(params, "protocolVersion");
  return success(
      introduction(json_pack("{ss so}", "protocolVersion",
                             wanted && g_strv_contains(versions + 1, wanted) ? wanted : versions[1],
                             "serverInfo", server_info())));
}

static json_t *answer_without_handshake(Shell *shell, const char *method, const json_t *params) {
  const json_t *meta = json_object_get(params, "_meta");
  const char *version = json_get_string(meta, META "protocolVersion");
  if (version && !g_strv_contains(versions, version))
    return refusal(
        UNSUPPORTED_VERSION, "this protocol version is not supported",
        json_pack("{so ss}", "supported", json_from_strings(versions), "requested", version));
  if (!version || !json_is_object(json_object_get(meta, META "clientCapabilities")))
    return refusal(INVALID_PARAMS,
                   "_meta needs " META "protocolVersion and " META "clientCapabilities", NULL);
  json_t *outcome = strcmp(method, "server/discover") == 0
                        ? success(introduction(
                              json_pack("{so}", "supportedVersions", json_from_strings(versions))))
                        : answer_in_any_revision(shell, method, params);
  json_t *result = json_object_get(outcome, "result");
  if (result)
    json_object_update_new(result, json_pack("{ss s{so}}", "resultType", "complete", "_meta",
                                             META "serverInfo", server_info()));
  // The tools depend on the flags that this server was started with.
  if (result && strcmp(method, "tools/call") != 0)
    json_object_update_new(result, json_pack("{si ss}", "ttlMs", 0, "cacheScope", "private"));
  return outcome;
}

static bool is_without_handshake(const char *method, const json_t *params) {
  const json_t *meta = json_object_get(params, "_meta");
  return strcmp(method, "server/discover") == 0 ||
         (strcmp(method, "initialize") != 0 && (json_object_get(meta, META "protocolVersion") ||
                                                json_object_get(meta, META "clientCapabilities")));
}

json_t *mcp_outcome(Shell *shell, const Message *message) {
  const json_t *body = message->body, *params = json_object_get(body, "params");
  if (!body)
    return refusal(PARSE_ERROR, message->problem, NULL);
  const char *method = json_get_string(body, "method");
  if (!method && (json_object_get(body, "result") || json_object_get(body, "error")))
    return NULL; // A response, though this server asks nothing.
  if (!method || g_strcmp0(json_get_string(body, "jsonrpc"), "2.0") != 0 ||
      (json_object_get(body, "id") && !message->id))
    return refusal(INVALID_REQUEST, "this is not a JSON-RPC 2.0 request", NULL);
  if (!message->id)
    return NULL;
  return is_without_handshake(method, params) ? answer_without_handshake(shell, method, params)
                                              : answer_with_handshake(shell, method, params);
}
