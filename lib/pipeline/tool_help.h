// The --help of the --opt tool, which lists its passes and flags.
#ifndef MLIRSH_PIPELINE_TOOL_HELP_H
#define MLIRSH_PIPELINE_TOOL_HELP_H

#include "lib/support/text.h"

/// Asks the tool, unless the user's cache folder has the answer of this very build.
GBytes *tool_help_read(GError **error);

/// What this build of the tool has said about a topic, followed by a NUL; or null.
GBytes *tool_help_recall(const char *topic);
void tool_help_remember(const char *topic, Span answer);

/// Notes the flags that a help text lists, for this process and its later forks.
void tool_help_adopt(Span help);
/// `name` has no dashes before it.
bool tool_help_has_flag(const char *name);
/// Whether it lists the flag with a value that must be given.
bool tool_help_flag_takes_value(const char *name);

#endif
