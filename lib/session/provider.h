// Where the steps of a plan come from: a pipeline that is computed, a log or a recording. Each
// fills one StepProvider. Commands use place.h, which calls the right one.
#ifndef MLIRSH_SESSION_PROVIDER_H
#define MLIRSH_SESSION_PROVIDER_H

#include "lib/session/place.h"

/// A slot with the name of a function in place.h does what that says.
struct StepProvider {
  /// What a script says before the source's text.
  const char *load_command;
  /// The IR is text that is shown as it is, in no other style.
  bool is_text;
  /// The source's bytes are a command, which has to be run to get the steps.
  bool is_command;

  /// The first plan of a source. It may set the source's `backend` and `provided`.
  Plan *(*open)(Source *source, GError **error);
  /// Fills in the row of each step; that of step 1 comes first.
  void (*list)(Session *session, const Plan *plan, StepRow *rows);
  int (*last_computed)(Session *session, const Plan *plan);
  /// With this slot, those that read the IR at a place are those of the place that it gives.
  bool (*locate)(Place *place, Locating how, GError **error);
  /// These four may be null too.
  bool (*is_idle)(Place place);
  int (*step_before)(const Plan *plan, int step);
  bool (*count_change)(Session *session, Place place, const char *glob, CountChange *change,
                       GError **error);
  /// The pass that failed as a whole pipeline, and the step that has its input; null if none did.
  char *(*failed_pipeline)(const Plan *plan, int *input);

  bool (*reach)(Session *session, Place place, GError **error);

  GBytes *(*print_into)(Session *session, Place place, const PrintRequest *request, int sink,
                        GError **error);
  GBytes *(*print_module)(Session *session, Place place, const PrintRequest *request,
                          GError **error);
  /// The ops that step `later` of the same plan shows, as they were at the place.
  GBytes *(*print_earlier)(Session *session, Place place, int later, const PrintRequest *request,
                           GError **error);
  GBytes *(*print_failed)(Session *session, const PrintRequest *request, GError **error);
  /// Null stands for always, in these two.
  bool (*shows_module)(Place place);
  bool (*has_module)(Place place);

  bool (*find)(Session *session, Place place, const FindRequest *request, Reply *reply,
               GError **error);
  /// Both places are this provider's.
  bool (*count_both)(Session *session, const Place places[2], Census *counts[2], GError **error);
  Plan *(*go_on_from)(Session *session, Place place, Span text);
};

extern const StepProvider computed_provider;

/// `source` may be null.
static inline const StepProvider *source_provider(const Source *source) {
  return source && source->provider ? source->provider : &computed_provider;
}

static inline const StepProvider *place_provider(Place place) {
  return source_provider(place.plan->source);
}

/// Makes a place one of a plan that the engine can compute, if it is not. The source holds that.
static inline bool place_locate(Place *place, Locating how, GError **error) {
  const StepProvider *provider = place_provider(*place);
  return !provider->locate || provider->locate(place, how, error);
}

#endif
