// Attaching to the --opt tool: starting it with the agent preloaded, and testing that.
#ifndef MLIRSH_ATTACH_ATTACHMENT_H
#define MLIRSH_ATTACH_ATTACHMENT_H

#include "lib/engine/engine.h"

/// Starts the tool anew, if there is one and the shell is not inside it. The host is then attached,
/// or says why it is beside the tool. This and the next fail only on Ctrl-C or for want of
/// resources.
bool attachment_start(GError **error);
/// Turns off what fails its probe. The catalogue must have the tool's passes.
bool attachment_probe(Engine *engine, GError **error);

/// Whether the tool has been killed.
bool attachment_is_broken(void);
void attachment_end(void);

/// Why no program can be given the agent; or null.
const char *agent_obstacle(void);
/// Reads what agent/usher/usher.h describes. It gives the files, and fills in what is lacking.
GStrv agent_read_report(Span report, char *lacks[GROUP_IF_USED]);

#endif
