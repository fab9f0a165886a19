// Comparing the IR at two places.
#ifndef MLIRSH_SESSION_COMPARE_H
#define MLIRSH_SESSION_COMPARE_H

#include "lib/irtext/diff.h"
#include "lib/session/place.h"

typedef struct {
  GBytes *texts[2];
  Diff *diff;
} Comparison;

void comparison_clear(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

/// Prints both and takes their difference. If the request names a symbol, only that one is
/// compared; it may be missing on one side. Constants that the style elides get tags (see
/// lib/irtext/elided.h), so that no change is hidden.
bool session_compare(Session *session, const Place places[2], const PrintRequest *request,
                     bool exact, Comparison *comparison, GError **error);

/// The same for a diff of which only the hunks are shown. Whatever the style, long constants are
/// printed only if a hunk shows one.
bool session_compare_hunks(Session *session, const Place places[2], const PrintRequest *request,
                           bool exact, Comparison *comparison, GError **error);

#endif
