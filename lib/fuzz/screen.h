// Checking many variants as the functions of one module, which is lowered and compiled only once.
#ifndef MLIRSH_FUZZ_SCREEN_H
#define MLIRSH_FUZZ_SCREEN_H

#include "lib/fuzz/finding.h"

typedef struct {
  const char *text;
  char *change; ///< The same for variants that are likely to show the same.
  Outcome outcome;
  bool is_novel; ///< It makes a kind of rewrite apply that none has before.
} Variant;

/// Gives an outcome to each variant that it can take. OUTCOME_FAULT is only a suspicion here. The
/// kinds of rewrite that apply are added to the keys of `rewrites`.
void variants_screen(Session *session, const Plan *seed, GArray *variants, double seconds,
                     json_t *rewrites);

#endif
