// Comparing the IR at two places.
#ifndef MLIRSH_SESSION_PLACE_DIFF_H
#define MLIRSH_SESSION_PLACE_DIFF_H

#include "lib/diff/diff.h"
#include "lib/session/place.h"

/// A change that the print which was asked for does not show.
typedef enum {
  HIDDEN_NOTHING,
  HIDDEN_BY_CUSTOM_FORM, ///< The texts and the diff are then in generic form.
  HIDDEN_LOCATIONS,      ///< Only they differ. The diff is empty.
} Hidden;

typedef struct {
  GBytes *texts[2];
  Diff *diff;
  Hidden hidden;
} Comparison;

void comparison_clear(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

/// What must be said of a hidden change, or null if there is none.
const char *comparison_note(const Comparison *comparison);

/// Prints both and takes their difference. If the request names a symbol, only that one is
/// compared; it may be missing on one side. Constants that the style elides get tags (see
/// lib/diff/elided.h), so that no change is hidden. If the prints are the same, it looks for
/// a change in what they leave out.
bool session_compare(Session *session, const Place places[2], const PrintRequest *request,
                     bool exact, Comparison *comparison, GError **error);

/// The same for a diff of which only the hunks are shown. Whatever the style, long constants are
/// printed only if a hunk shows one.
bool session_compare_hunks(Session *session, const Place places[2], const PrintRequest *request,
                           bool exact, Comparison *comparison, GError **error);

#endif
