// The commands as MCP tools.
#ifndef MLIRSH_REPL_MCP_TOOLS_H
#define MLIRSH_REPL_MCP_TOOLS_H

#include "repl/dispatch/command.h"

/// The result of tools/list.
json_t *mcp_list_tools(void);

/// The result of tools/call; null if there is no such tool.
json_t *mcp_call_tool(Shell *shell, const char *name, json_t *arguments);

#endif
