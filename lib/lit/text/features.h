// The conditions of lit's REQUIRES, UNSUPPORTED, XFAIL and %if.
#ifndef MLIRSH_LIT_TEXT_FEATURES_H
#define MLIRSH_LIT_TEXT_FEATURES_H

/// Ordered so that "and" is the lesser of two, and "or" the greater.
typedef enum { TRUTH_NO, TRUTH_UNKNOWN, TRUTH_YES } Truth;

/// Whether a condition holds here. A feature that only a suite's configuration could give is
/// unknown.
Truth features_test(const char *condition);

#endif
