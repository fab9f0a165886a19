// Comparing the IR at two places.
#ifndef MLIRSH_SESSION_COMPARE_H
#define MLIRSH_SESSION_COMPARE_H

#include "lib/irtext/diff.h"
#include "lib/session/session.h"

/// A step of the present plan, or the end of a mark.
typedef struct {
  const Plan *plan;
  int step;
  const char *mark; ///< Or null.
} Place;

/// Reads a step number or the name of a mark.
bool place_parse(const Session *session, const char *text, Place *place, GError **error);

/// "source", "step 2, cse" or "mark tiled".
char *place_label(Place place);

/// The census of the first place. In a log it covers only what the second one dumps.
json_t *session_census_before(Session *session, const Place places[2], GError **error);

typedef struct {
  GBytes *texts[2];
  Diff *diff;
} Comparison;

void comparison_clear(Comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

/// Prints both in `style` and takes their difference. With `symbol`, only that one is compared; it
/// may be missing on one side.
bool session_compare(Session *session, const Place places[2], json_t *style, const char *symbol,
                     bool exact, Comparison *comparison, GError **error);

#endif
