// Which changes of a step count as rewrites, what number each has, and where the step may stop.
// It needs no library, so that it gives the same numbers in any program that has hooks to feed it.
// Ops and passes are only addresses here. Names are borrowed, and must last as long as the step.
#ifndef MLIRSH_WORKER_IR_NUMBERING_H
#define MLIRSH_WORKER_IR_NUMBERING_H

#include <stdbool.h>
#include <stdint.h>

#include "lib/protocol/kinds.h"

/// The name of that kind of rewrite.
#define ERASE_DEAD_OP "erase dead op"

typedef enum { DRIVER_NONE, DRIVER_GREEDY, DRIVER_CONVERSION } RewriteDriver;

typedef struct {
  uint64_t structure; ///< Everything but locations.
  uint64_t locations; ///< May always be 0, if `structure` includes them.
} OpFingerprint;

/// What the numbering asks of the program that it is in.
typedef struct {
  OpFingerprint (*fingerprint)(void *op, void *data);
  /// The next rewrite may be about to begin. `start` has counted this point.
  void (*may_begin)(void *data);
  /// A rewrite has been counted. A pattern has no `name` or `op`, since its root may be gone.
  void (*counted)(RewriteKind kind, const char *name, void *op, void *data);
  /// The IR is as it should be at `stop`. It does not return.
  void (*abandon)(void *data);
  /// Makes the dialect conversion that is under way commit what it has done, and end.
  void (*end_conversion)(void *data);
} NumberingHost;

/// The state of one step. Set the first three fields, and leave the others zero.
typedef struct {
  const NumberingHost *host;
  void *data; ///< For the host's functions.
  int stop;   ///< The step is abandoned when `count` reaches this; never if it is 0.

  int count;      ///< Of the calls of `counted`.
  int number;     ///< The K of N.K. A pass that is one rewrite has one for all ops that it changes.
  int start;      ///< Counts the points at which a rewrite might have begun.
  bool is_ending; ///< A conversion is committing its work, after which the step is abandoned.

  int pass_depth;
  const void *pass; ///< The outermost.
  const char *pass_name;
  void *scope; ///< The op that it runs on.
  int count_before_pass;
  const void *whole_pass; ///< If the last rewrite was all that this pass did to an op.

  int depth; ///< Above 0 inside something that is one rewrite.
  RewriteDriver driver;

  const char *stretch; ///< The name of the open stretch (see numbering.c), or null.
  OpFingerprint before_stretch;
  int stretches_left;
} Numbering;

/// The driver that is choosing rewrites now. Inside a rewrite there is none.
RewriteDriver numbering_driver(const Numbering *self);

// The events of a step. Any of them may abandon it.

/// `module_size` is in ops. It limits the time that goes to fingerprints.
void numbering_pass_begin(Numbering *self, const void *pass, const char *name, void *op,
                          int64_t module_size);
void numbering_pass_end(Numbering *self);

void numbering_driver_begin(Numbering *self, RewriteDriver driver);
void numbering_driver_end(Numbering *self);

/// Someone has asked whether an op is dead. True if that was the greedy driver, visiting the op.
bool numbering_visit(Numbering *self);
/// The op that was just visited is about to be erased.
void numbering_erase_dead(Numbering *self, void *op);

void numbering_simplify_begin(Numbering *self);
void numbering_simplify_end(Numbering *self, bool changed);

/// A transform op that only `runs_others` is no rewrite, and theirs count one by one.
void numbering_transform_begin(Numbering *self, bool runs_others);
void numbering_transform_end(Numbering *self, const char *name, void *transform);

/// True if the pattern will be a rewrite of its own, should it apply.
bool numbering_pattern_begin(Numbering *self);
void numbering_pattern_end(Numbering *self, bool applied);

void numbering_fold(Numbering *self, void *op);

#endif
