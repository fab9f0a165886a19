// Where lines come from. The terminal, a pipe, -c, the rc file and `source` differ only in this.
#ifndef MLIRSH_REPL_DISPATCH_READER_H
#define MLIRSH_REPL_DISPATCH_READER_H

#include "lib/support/base.h"

enum { COMMAND_SIZE_LIMIT = 4 << 20 };

typedef struct Reader Reader;

struct Reader {
  /// Replaces `line` by the next one. False at the end, or with `error` set. `continues` says that
  /// a command is under way, and `limit` is the most bytes that the line may have.
  bool (*read)(Reader *reader, GString *line, bool continues, size_t limit, GError **error);
  /// Gets each whole command as it was typed. May be null.
  void (*remember)(const char *entry);
  /// Gets each command that has failed. May be null.
  void (*after_failure)(Reader *reader, const char *command);
  const char *name; ///< For "NAME:LINE"; null at the prompt.
  int line;
  bool is_last; ///< The shell ends with it.
  FILE *file;
  bool after_return; ///< The last line ended with CR, which LF may follow.
  void *data;
};

/// Reads an open file, which stays the caller's.
Reader reader_for_file(FILE *file, const char *name);

/// Whether it is certain, without waiting, that no line is left.
bool reader_is_exhausted(const Reader *reader);

#endif
