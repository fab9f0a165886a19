// The MLIR that this process runs on, and what the command line added to it.
#ifndef MLIRSH_PIPELINE_HOST_H
#define MLIRSH_PIPELINE_HOST_H

#include "agent/protocol.h"
#include "lib/support/base.h"

typedef struct Backend Backend;

/// An --opt tool that runs with the agent in it.
typedef struct {
  int door;                   ///< An ASK_FORK here gives a process that is about to read its flags.
  char **files;               ///< The real program, and the libraries that have its MLIR.
  char *lacks[GROUP_IF_USED]; ///< For each SymbolGroup: why it cannot be used, or null.
  json_t *known;              ///< The `producer` and the `anchors` that the probes have found.
} Attachment;

typedef struct {
  char **pass_plugins;
  char **dialect_plugins;
  char **irdl_files;
  char **shared_libs; ///< For programs that are executed.
  char *tool;         ///< The --opt program that parses, runs and prints, or null.
  char **tool_flags;  ///< What follows `--`.
  gboolean outside;   ///< The shell is to run beside the tool.
  /// The shell runs inside a project's program, and has exactly its dialects and passes.
  bool is_inside;
  bool refuses_preloading;
  const char *why_beside;       ///< Why it is neither inside the tool nor attached.
  const Attachment *attachment; ///< Null unless it is attached.
  bool sandboxed;               ///< Jobs may not open files or start programs.
  bool embeds_dialects;         ///< A program that embeds the shell has brought some.
  const Backend *backend;       ///< Of every module.
  const Backend *tool_backend, *attached_backend, *replay_backend, *live_backend;
} HostConfig;

/// The configuration must last as long as the process.
void host_init(HostConfig *config);

const HostConfig *host_config(void);

/// Whether the shell runs inside a tool that has been rebuilt since, or one of its libraries has.
bool host_is_outdated(void);
/// From now on the tool is called, as a program of its own.
void host_leave_tool(const char *why);
/// From now on the IR is held in the tool. Both must last until the next such call.
void host_attach(const Attachment *attachment, const Backend *backend);
/// Whether a flag of the tool is one that only MLIR's own driver follows. With `after_reading`,
/// only those count that it follows once it has read the module.
bool host_has_driver_flag(const HostConfig *host, bool after_reading);
/// "inside TOOL", "attached to TOOL" or "beside TOOL, since ..."; null if there is no tool.
char *host_describe_tool(void);

/// Whether plugins, IRDL files or a tool beside the shell add to what is linked in.
bool host_is_extended(void);

/// The --opt tool, or else words for the program that has the IR.
static inline const char *host_program_name(void) {
  return host_config()->tool ?: "the recorded program";
}

/// The flags that name the plugins and IRDL files, as mlir-opt and mlirsh take them.
GStrv host_extension_flags(void);

/// The words that start another mlirsh with this one's tool, plugins and libraries.
GStrv host_command_line(void);

/// The command that runs the --opt tool with those flags and then `flags`.
GStrv host_tool_command(const char *const *flags);

/// Changes whenever a plugin, an IRDL file or the tool does.
char *host_stamp(void);

#endif
