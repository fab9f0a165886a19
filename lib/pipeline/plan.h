// A plan is a source and a pipeline: what `undo` takes back and `mark` names.
#ifndef MLIRSH_PIPELINE_PLAN_H
#define MLIRSH_PIPELINE_PLAN_H

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/source.h"
#include "lib/pipeline/step.h"

/// Shared and never changed; an edit makes a new plan.
typedef struct {
  Source *source; ///< Null before anything is loaded.
  char *anchor;
  GPtrArray *steps;
  Definitions *definitions; ///< What the names of the user's own passes mean in it.
} Plan;

/// `source` and `steps` may be null. It takes references of its own, and the definitions in force.
Plan *plan_new(const Source *source, const char *anchor, const GPtrArray *steps);

/// The plan with `removed` steps from step `first` on replaced by `steps`, which may be null.
Plan *plan_splice(const Plan *plan, int first, int removed, const GPtrArray *steps);

/// The plan with one more step, whose reference it takes.
Plan *plan_with_step(const Plan *plan, Step *step);

/// The plan with `definition` in the place of any other of its name.
Plan *plan_with_definition(const Plan *plan, const PassEntry *definition);
/// How many steps at the start of two plans give the same IR for certain; -1 if not even the
/// source.
int plan_common_prefix(const Plan *a, const Plan *b);
/// The plan up to and including step `last`.
Plan *plan_truncate(const Plan *plan, int last);
/// The plan with a partial step in the place of step `number`.
Plan *plan_stopped(const Plan *plan, int number, int stop);

Plan *plan_ref(const Plan *plan);
void plan_unref(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_unref)

/// Makes `*plan` be `replacement`, whose reference it takes.
void plan_replace(Plan **plan, Plan *replacement);

static inline int plan_length(const Plan *plan) {
  return (int)plan->steps->len;
}

/// Steps count from 1.
static inline const Step *plan_step(const Plan *plan, int number) {
  return plan->steps->pdata[number - 1];
}

/// Whether a step is nested and the next one too. MLIR verifies the root only after the last such.
static inline bool plan_nest_goes_on(const Plan *plan, int number) {
  return number < plan_length(plan) && step_is_nested(plan_step(plan, number)) &&
         step_is_nested(plan_step(plan, number + 1));
}

/// Whether a file whose top op is no module is wrapped in one.
bool plan_wraps_in_module(const Plan *plan);

/// The steps with defined pipelines expanded, as mlir-opt needs them.
GPtrArray *plan_expanded_steps(const Plan *plan);

/// The whole pipeline as `--pass-pipeline` takes it.
char *plan_pipeline_text(const Plan *plan);

/// What the passes of one step are and do.
typedef struct {
  GPtrArray *definitions; ///< If given, it gains the PassEntry of each defined pass, once.
  bool has_effects;
  bool reads_files;
} StepSurvey;

/// Gives the text of a step with defined pipelines expanded.
char *plan_survey_step(const Plan *plan, int number, StepSurvey *survey);
/// Differs between two steps whenever their results could.
char *plan_step_key(const Plan *plan, int number);
/// Whether a step of the plan has this text once it is expanded.
bool plan_has_step(const Plan *plan, const char *text);

#endif
