// One JSON-RPC message as it was received, and the line that answers it.
#ifndef MLIRSH_REPL_MCP_MESSAGE_H
#define MLIRSH_REPL_MCP_MESSAGE_H

#include "lib/support/text.h"
#include "repl/dispatch/command.h"

typedef struct {
  json_t *body;  ///< Null if it could not be read.
  char *problem; ///< Why not.
  char *id;      ///< As JSON text, since not every id fits a json_t. Null if it has no valid one.
} Message;

/// Gathers a line piece by piece. It starts as zeros.
typedef struct {
  GString *text;
  bool too_long;
  // The search for the id of a message that cannot be read.
  GString *member; // The start of the present member of the outermost object.
  int depth;
  bool in_string;
  bool escaped;
  char *id;
} MessageReader;

void message_reader_add(MessageReader *reader, Span piece);

/// Ends the line, and readies the reader for the next. Null if the line was blank.
Message *message_reader_finish(MessageReader *reader);

void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/// The reply with the members of `outcome`, which is an object with "result" or "error".
char *message_reply_line(const Message *request, const json_t *outcome);

/// An object with "result" or "error"; null if the message needs no reply.
json_t *mcp_outcome(Shell *shell, const Message *message);

/// The result of tools/list.
json_t *mcp_list_tools(void);

/// The result of tools/call; null if there is no such tool.
json_t *mcp_call_tool(Shell *shell, const char *name, json_t *arguments);

#endif
