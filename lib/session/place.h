// The IR at a place, whether a back end computes it or a log has it stored.
#ifndef MLIRSH_SESSION_PLACE_H
#define MLIRSH_SESSION_PLACE_H

#include "lib/session/session.h"

/// A step of the present plan, a point inside one, or the end of a mark.
typedef struct {
  const Plan *plan;
  int step;
  const char *mark; ///< Or null.
  const Rewrite
      *rewrite; ///< For N.K with K above 0: that rewrite. It lasts until the command ends.
} Place;

/// N.K: the IR after the first `k` rewrites of a step. The session holds its plan until the command
/// ends.
bool place_inside(Session *session, const Plan *plan, int step, int k, Place *place,
                  GError **error);

/// Whether a text has the form N.K.
bool place_text_is_inside(const char *text);
/// Reads a step number, N.K or the name of a mark.
bool place_parse(Session *session, const char *text, Place *place, GError **error);

/// "source", "step 2, cse" or "mark tiled".
char *place_label(Place place);

/// A null request prints all of it, in MLIR's usual style.
GBytes *place_print(Session *session, Place place, const PrintRequest *request, GError **error);
/// The same, but always the whole module, of which a step of a log may have dumped only parts.
GBytes *place_print_module(Session *session, Place place, const PrintRequest *request,
                           GError **error);
/// False where a log does not determine the whole module.
bool place_has_module(Place place);
/// A plan with `text` for the IR at a place, and the later steps if they can be run.
Plan *place_go_on_from(Place place, Span text);
/// Asks `find` about what `place_print` shows. The reply may stay empty if nothing matches.
bool place_find(Session *session, Place place, const FindRequest *request, Reply *reply,
                GError **error);
/// What the last step that failed left behind.
GBytes *place_print_failed(Session *session, const PrintRequest *request, GError **error);
/// The rows of `list` for the present plan: what is known of each step, without running any.
json_t *place_list(Session *session);
/// The census at a place if it takes no work, borrowed; or null.
const Census *place_known_census(Session *session, Place place);
/// Runs the steps up to a place, unless they are stored.
bool place_reach(Session *session, Place place, GError **error);
/// The caller owns it.
Census *place_census(Session *session, Place place, GError **error);
/// The census of the first place. In a log it covers only what the second one dumps.
Census *place_census_before(Session *session, const Place places[2], GError **error);

/// Warns if the IR at a known step is valid only inside the ops that the step is nested on.
void place_warn_if_invalid(Session *session, Place place);

#endif
