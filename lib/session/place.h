// The IR at a place, wherever its steps come from (see provider.h).
#ifndef MLIRSH_SESSION_PLACE_H
#define MLIRSH_SESSION_PLACE_H

#include "lib/session/row.h"
#include "lib/session/session.h"

/// A step of the present plan, a point inside one, or the end of a mark.
typedef struct {
  const Plan *plan;
  int step;
  const char *mark; ///< Or null.
  const Rewrite
      *rewrite; ///< For N.K with K above 0: that rewrite. It lasts until the command ends.
} Place;

typedef enum {
  LOCATE_IR,
  LOCATE_AFTER_PREVIOUS, ///< It is to be compared with the step before.
  LOCATE_PASS,           ///< The step before must hold the input of the pass.
} Locating;

/// The step that has the input of a step. Those that ran inside it come between.
int place_step_before(const Plan *plan, int step);

/// N.K: the IR after the first `k` rewrites of a step. The session holds its plan until the command
/// ends.
bool place_inside(Session *session, const Plan *plan, int step, int k, Place *place,
                  GError **error);
/// The places before and after a step, or its rewrite `k` if that is not 0.
bool place_around(Session *session, const Plan *plan, int step, int k, Place places[2],
                  GError **error);

/// Whether a text has the form N.K.
bool place_text_is_inside(const char *text);
/// Reads a step number, N.K or the name of a mark.
bool place_parse(Session *session, const char *text, Place *place, GError **error);

/// "source", "step 2, cse" or "mark tiled".
char *place_label(Place place);

/// A null request prints all of it, in MLIR's usual style.
GBytes *place_print(Session *session, Place place, const PrintRequest *request, GError **error);
/// The same with a `sink`, as in a Question. That stays empty if no job had to print.
GBytes *place_print_into(Session *session, Place place, const PrintRequest *request, int sink,
                         GError **error);
/// The same, but outside lines `first` to `last` long constants may be elided.
GBytes *place_print_for_lines(Session *session, Place place, const PrintRequest *request, int first,
                              int last, GError **error);
/// Makes a style elide long constants, for a quick print that will do if none is in the part that
/// is shown. False if that would gain nothing.
bool place_elide_for_first_try(Place place, PrintStyle *style);
/// Prints the whole module, of which a step of a log may have dumped only parts.
GBytes *place_print_module(Session *session, Place place, const PrintRequest *request,
                           GError **error);
/// Whether a print of the place is the whole module.
bool place_shows_module(Place place);
/// False where a log does not determine the whole module.
bool place_has_module(Place place);
/// A plan with `text` for the IR at a place, and the later steps if they can be run.
Plan *place_go_on_from(Session *session, Place place, Span text);
/// Asks `find` about what `place_print` shows. The reply may stay empty if nothing matches.
bool place_find(Session *session, Place place, const FindRequest *request, Reply *reply,
                GError **error);
/// What the last step that failed left behind.
GBytes *place_print_failed(Session *session, const PrintRequest *request, GError **error);
/// A StepRow for each step of a plan. It runs none.
GArray *place_list_of(Session *session, const Plan *plan);
static inline GArray *place_list(Session *session) {
  return place_list_of(session, session->plan);
}
/// The last step up to which the engine has all results; or -1.
int place_last_computed(Session *session, const Plan *plan);
/// What the step wrote to standard error, if that takes no work, borrowed; or null.
const GString *place_transcript(Session *session, Place place);
/// The census at a place if it takes no work, borrowed; or null.
const Census *place_known_census(Session *session, Place place);
/// Whether the IR there is known to be that of the step before, locations and all.
bool place_is_idle(Session *session, Place place);
/// Runs the steps up to a place, unless they are stored.
bool place_reach(Session *session, Place place, GError **error);
/// The caller owns it.
Census *place_census(Session *session, Place place, GError **error);
/// The same for two places, of which the first may have no plan. In a log, the first census covers
/// only what the second place dumps. The caller owns them, even after a failure.
bool place_count_both(Session *session, const Place places[2], Census *counts[2], GError **error);

typedef struct {
  int count;
  bool is_total; ///< The step brings a module with so many. Otherwise it adds them.
} CountChange;

/// Adds the ops that match. Only for steps that are not the user's own.
bool place_count_change(Session *session, Place place, const char *glob, CountChange *change,
                        GError **error);

/// Warns if the IR at a known step is valid only inside the ops that the step is nested on.
void place_warn_if_invalid(Session *session, Place place);

#endif
