// What each MCP request is answered with, in every revision of the protocol that is served.
#ifndef MLIRSH_REPL_MCP_METHODS_H
#define MLIRSH_REPL_MCP_METHODS_H

#include "repl/dispatch/command.h"
#include "repl/mcp/message.h"

/// An object with "result" or "error"; null if the message needs no reply.
json_t *mcp_outcome(Shell *shell, const Message *message);

#endif
