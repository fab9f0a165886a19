// Steps, and the text of a pass pipeline. This is syntax only: no name is looked up.
#ifndef MLIRSH_PIPELINE_STEP_H
#define MLIRSH_PIPELINE_STEP_H

#include "lib/support/text.h"

#define MODULE_OP "builtin.module"
#define ANY_OP "any"
/// Starts the name of a step that mlirsh adds to a copy, and that is no pass.
#define BUILT_IN_PREFIX "mlirsh."

enum { NESTING_LIMIT = 64, STEP_LIMIT = 20000 };

/// One pass, registered pipeline or `any(...)` group, with its nesting. Shared and never changed.
typedef struct {
  char **nest;      ///< The ops between the root and the pass, outermost first.
  char *name;       ///< ANY_OP for a group.
  char *options;    ///< What the user wrote between the braces, or empty.
  GPtrArray *group; ///< The steps inside `any(...)`, or null.
  char *leaf;       ///< The text without the nesting.
  char *text;       ///< The text with it.
  size_t offset;    ///< Where the name stood in the text that it was parsed from.
  int stop; ///< If not 0, this is a partial step, whose pass is abandoned at that Rewrite.stop.
} Step;

/// Takes its own reference to `group`.
Step *step_new(const char *const *nest, const char *name, const char *options, GPtrArray *group);

/// The same pass under `outer` followed by `inner`.
Step *step_nested(const Step *step, const char *const *outer, const char *const *inner);

/// The same step with one option set; an empty value takes the option out.
Step *step_with_option(const Step *step, const char *name, const char *value);

Step *step_partial(const Step *step, int stop);

Step *step_ref(const Step *step);
void step_unref(Step *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Step, step_unref)

/// Whether it runs on ops inside the root, and not on the root.
static inline bool step_is_nested(const Step *step) {
  return step->nest[0] || step->group;
}

static inline bool step_is_built_in(const Step *step) {
  return g_str_has_prefix(step->name, BUILT_IN_PREFIX);
}

/// How many levels of nesting two neighbouring steps share.
int step_shared_depth(const Step *a, const Step *b);

GPtrArray *steps_new(void);
GPtrArray *steps_of(const Step *only);
void steps_append(GPtrArray *steps, const GPtrArray *more);

/// Parses a pipeline. If all of it stands inside `root(...)`, that wrapper is dropped.
GPtrArray *steps_parse(const char *text, const char *root, GError **error);

/// The steps as one pipeline, inside `root(...)` if that is given. Neighbours share their nesting.
char *steps_print(const GPtrArray *steps, const char *root);

/// Takes the first `name` or `name=value` off a string of pass options, as MLIR splits them.
bool options_next(Span *rest, Span *name, Span *value);
/// A value without the quotes or braces around it.
Span option_unquote(Span value);

/// The step put under a nesting of a census, such as "gpu.module/gpu.func".
Step *step_under_path(const Step *step, const char *path);

#endif
