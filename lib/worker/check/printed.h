// Comparing what two runs of a program printed.
#ifndef MLIRSH_WORKER_CHECK_PRINTED_H
#define MLIRSH_WORKER_CHECK_PRINTED_H

#include "lib/worker/check/tolerance.h"

/// The largest finite magnitude of a float in the text.
double printed_largest(Span text);

/// What a comparison has met so far.
typedef struct {
  bool saw_something; ///< A number or a word was compared.
  bool saw_nonzero;   ///< An output holds a finite float other than 0.
  bool saw_rounded;
  bool is_vague;
} Sightings;

/// Null if `got` agrees with what the sample printed, and otherwise the lines where they first
/// differ. Addresses, the layouts of printed memrefs, and words that differ between two runs of
/// the sample are ignored.
Difference *printed_difference(const Sample *sample, Span got, Tolerance tolerance,
                               Sightings *sightings);

#endif
