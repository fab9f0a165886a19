// The command line.
#ifndef MLIRSH_REPL_OPTIONS_H
#define MLIRSH_REPL_OPTIONS_H

#include "lib/pipeline/host.h"
#include "lib/resume/saved.h"

typedef struct {
  char *file;
  char *record;       ///< A command for /bin/sh.
  GPtrArray *scripts; ///< In order: 'c' and a command, or 'f' and a path.
  HostConfig host;
  char *color;
  char *complete;
  gboolean whole_lines;
  gboolean interactive;
  gboolean resume;
  SavedSession *saved; ///< What --resume reopens.
  gboolean keep_going;
  gboolean json;
  gboolean mcp;
  gboolean mcp_allow_all;
  gboolean no_rc;
  gboolean allow_unregistered;
  gboolean version;
  gboolean help;
} Options;

/// Ends with an entry that has no name.
extern const GOptionEntry option_table[];

/// The options last for the life of the process.
Options *options_parse(char **argv, GError **error);

char *options_help(void);

#endif
