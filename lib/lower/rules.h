// What is known of MLIR's usual order of lowering. It only guides the search: each step is run.
#ifndef MLIRSH_LOWER_RULES_H
#define MLIRSH_LOWER_RULES_H

#include "lib/lower/leftovers.h"
#include "lib/protocol/backend.h"

#define CAST_OP "builtin.unrealized_conversion_cast"
#define FORMULAS_PASS "math-formulas"

enum {
  RULE_PREPARES = 1 << 0,   ///< It removes none of its ops, so any change counts as progress.
  RULE_OPTIMISES = 1 << 1,  ///< It has miscompiled programs before, so `check` does without it.
  RULE_NEEDED = 1 << 2,     ///< The IR would lower without it, but not run right.
  RULE_PRELOADS = 1 << 3,   ///< It needs the schedule in decompose.mlir.
  RULE_KERNELS = 1 << 4,    ///< It needs the schedule in kernels.mlir.
  RULE_FORMULAS = 1 << 5,   ///< Its pass is defined for the occasion; see defined.h.
  RULE_STANDALONE = 1 << 6, ///< It is only for code that is to run without MLIR's libraries.
  RULE_VULKAN = 1 << 7,     ///< It is only for kernels whose own target is for shaders.
  RULE_OPENCL = 1 << 8,     ///< It is for all other kernels.
};

typedef struct {
  const char *when;     ///< Globs, parted by spaces, for the ops that call for it.
  const char *pipeline; ///< Without nesting. Null stands for erasing the transform schedules.
  const char *targets;  ///< The only targets that it is for, parted by spaces; or null.
  unsigned flags;
  const char *with;    ///< If not null, globs of which one must match too.
  const char *unless;  ///< If not null, globs of which none may match.
  Feature feature;     ///< That calls for it too.
  const char *not_for; ///< If not null, targets that it is not for.
} Rule;

/// In the order in which they are tried. Ends with one that has no `when`.
extern const Rule lowering_rules[];

/// How low a dialect is, from 0; -1 for one that is not on the usual way down.
int dialect_level(const char *op_or_dialect);

/// Whether an op has to go before the IR counts as lowered to `target`.
bool is_above_target(const char *name, const char *target);

/// What has to go from a census.
Leftovers above_target(const Census *census, const char *target);
bool is_lowered_to(const Census *census, const char *target);

/// Whether lowering to `target` turns parallel loops into GPU kernels.
bool target_has_kernels(const char *target);

/// Whether `target` is only for GPU kernels, and the IR has none.
bool lacks_kernels(const Census *census, const char *target);

/// Those of `above` that call for a rule: none if its conditions do not hold.
Leftovers rule_triggers(const Rule *rule, const Leftovers *above);

bool rule_serves(const Rule *rule, const char *target);

/// Whether a pass leads to a device or a library that nothing in the IR or the target asks for.
bool pass_leads_astray(const char *pass, const json_t *ops, const char *target);

/// The ops of a census whose dialect a back end lacks, with their counts.
json_t *ops_foreign_to(const Backend *backend, const Census *census);

#endif
