// Going on from a step of a recording, with the passes that the program has registered.
#ifndef MLIRSH_RECORD_LIVE_H
#define MLIRSH_RECORD_LIVE_H

#include "lib/session/place.h"

/// As place_go_on_from. The module goes to this shell's MLIR instead if the command line has added
/// to that, or if the program has no passes to offer.
Plan *live_go_on_from(Session *session, Place place, Span text);

#endif
