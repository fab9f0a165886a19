// A Model Context Protocol server: JSON-RPC, one message a line, on standard input and output.
#ifndef MLIRSH_REPL_MCP_SERVER_H
#define MLIRSH_REPL_MCP_SERVER_H

#include "repl/dispatch/loop.h"

/// Serves until the input ends, unless start-up went wrong as `so_far` says.
LoopStatus mcp_serve(Shell *shell, LoopStatus so_far);

/// The result or error for one message; null if it needs no reply.
json_t *mcp_answer(Shell *shell, Span message);

/// An EngineObserver's progress callback. While a tool runs, it answers pings and hears
/// cancellations.
void mcp_listen(const char *progress, void *unused);

#endif
