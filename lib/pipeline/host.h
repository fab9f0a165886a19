// The MLIR that this process runs on, and what the command line added to it.
#ifndef MLIRSH_PIPELINE_HOST_H
#define MLIRSH_PIPELINE_HOST_H

#include "lib/support/base.h"

typedef struct Backend Backend;

typedef struct {
  char **pass_plugins;
  char **dialect_plugins;
  char **irdl_files;
  char **shared_libs; ///< For programs that are executed.
  char *tool;         ///< The --opt program that parses, runs and prints, or null.
  char **tool_flags;  ///< What follows `--`.
  gboolean outside;   ///< The shell is not to run inside the tool.
  /// The shell runs inside a project's program, and has exactly its dialects and passes.
  bool is_inside;
  const char *why_beside; ///< Why it does not run inside the tool.
  bool sandboxed;         ///< Jobs may not open files or start programs.
  bool embeds_dialects;   ///< A program that embeds the shell has brought some.
  const Backend *backend; ///< Of every module.
  const Backend *log_backend;
  const Backend *tool_backend;
} HostConfig;

/// The configuration must last as long as the process.
void host_init(HostConfig *config);

const HostConfig *host_config(void);

/// Whether the shell runs inside a tool that has been rebuilt since, or one of its libraries has.
bool host_is_outdated(void);
/// From now on the tool is called, as a program of its own.
void host_leave_tool(const char *why);
/// "inside TOOL" or "beside TOOL, since ..."; null if there is no tool.
char *host_describe_tool(void);

/// Whether plugins, IRDL files or a tool beside the shell add to what is linked in.
bool host_is_extended(void);

/// The flags that name the plugins and IRDL files, as mlir-opt and mlirsh take them.
GStrv host_extension_flags(void);

/// The command that runs the --opt tool with those flags and then `flags`.
GStrv host_tool_command(const char *const *flags);

/// Changes whenever a plugin, an IRDL file or the tool does.
char *host_stamp(void);

#endif
