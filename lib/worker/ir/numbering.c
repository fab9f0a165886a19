// Patterns, folds and erasures announce themselves. Other code, such as a pass's own or the
// driver's hoisting of constants, does not. So a "stretch" of it is one rewrite if the fingerprint
// of the op that the pass runs on differs at its two ends.
#include "lib/worker/ir/numbering.h"

#include <stddef.h>

/// A pass may start a driver for each op. Past this many stretches on one op, or past so many ops
/// fingerprinted if that is more, what the pass does itself counts with the next rewrite.
enum { FEWEST_STRETCHES = 32, OPS_FINGERPRINTED = 2000000 };

static const char TIDYING[] = "hoist constants and erase unreachable blocks";

RewriteDriver numbering_driver(const Numbering *self) {
  return self->depth ? DRIVER_NONE : self->driver;
}

static void may_begin(Numbering *self) {
  self->start++;
  self->host->may_begin(self->data);
}

/// `whole_pass` is the pass, if this is all that it does to its op; or else null.
static void count(Numbering *self, RewriteKind kind, const char *name, void *op,
                  const void *whole_pass) {
  if (self->is_ending)
    return;
  self->count++;
  if (!whole_pass || whole_pass != self->whole_pass)
    self->number++;
  self->whole_pass = whole_pass;
  self->host->counted(kind, name, op, self->data);
}

/// Call it where the rewrites so far are complete. A conversion's live IR still has the ops that it
/// has replaced, so that is left to end by itself.
static void stop_if_due(Numbering *self) {
  if (!self->stop || self->count < self->stop)
    return;
  if (self->driver != DRIVER_CONVERSION)
    self->host->abandon(self->data);
  if (!self->is_ending)
    self->host->end_conversion(self->data);
  self->is_ending = true;
}

static void open_stretch(Numbering *self, const char *name) {
  self->stretch = self->stretches_left-- > 0 ? name : NULL;
  if (self->stretch)
    self->before_stretch = self->host->fingerprint(self->scope, self->data);
  may_begin(self);
}

/// If one is open, `next` may open the following one, which saves a fingerprint.
static void close_stretch(Numbering *self, const char *next, bool ends_pass) {
  const char *name = self->stretch;
  if (!name)
    return;
  OpFingerprint before = self->before_stretch;
  OpFingerprint after = self->host->fingerprint(self->scope, self->data);
  bool is_whole_pass = ends_pass && self->count == self->count_before_pass;
  RewriteKind kind = name == self->pass_name ? REWRITE_PASS : REWRITE_DRIVER;
  if (after.structure != before.structure || (is_whole_pass && after.locations != before.locations))
    count(self, kind, name, self->scope, is_whole_pass ? self->pass : NULL);
  self->stretch = next;
  self->before_stretch = after;
  stop_if_due(self);
  may_begin(self);
}

/// Comes before each change that announces itself.
static void begin_announced(Numbering *self) {
  stop_if_due(self);
  close_stretch(self, NULL, false);
  may_begin(self);
}

void numbering_pass_begin(Numbering *self, const void *pass, const char *name, void *op,
                          int64_t module_size) {
  if (self->pass_depth++)
    return;
  self->pass = pass;
  self->pass_name = name;
  self->scope = op;
  self->count_before_pass = self->count;
  int affordable = (int)(OPS_FINGERPRINTED / (module_size > 0 ? module_size : 1));
  self->stretches_left = affordable > FEWEST_STRETCHES ? affordable : FEWEST_STRETCHES;
  open_stretch(self, name);
}

void numbering_pass_end(Numbering *self) {
  if (--self->pass_depth)
    return;
  close_stretch(self, NULL, true);
  stop_if_due(self);
}

void numbering_driver_begin(Numbering *self, RewriteDriver driver) {
  if (self->depth || self->driver != DRIVER_NONE) {
    self->depth++;
    return;
  }
  close_stretch(self, driver == DRIVER_GREEDY ? TIDYING : NULL, false);
  self->driver = driver;
}

void numbering_driver_end(Numbering *self) {
  if (self->depth) {
    self->depth--;
    return;
  }
  self->driver = DRIVER_NONE;
  stop_if_due(self);
  if (self->stretch)
    close_stretch(self, self->pass_name, false);
  else
    open_stretch(self, self->pass_name);
}

bool numbering_visit(Numbering *self) {
  if (numbering_driver(self) != DRIVER_GREEDY)
    return false;
  begin_announced(self);
  return true;
}

void numbering_erase_dead(Numbering *self, void *op) {
  count(self, REWRITE_DRIVER, ERASE_DEAD_OP, op, NULL);
}

void numbering_simplify_begin(Numbering *self) {
  if (numbering_driver(self) == DRIVER_GREEDY)
    begin_announced(self);
  self->depth++;
}

void numbering_simplify_end(Numbering *self, bool changed) {
  self->depth--;
  if (numbering_driver(self) != DRIVER_GREEDY)
    return;
  if (changed)
    count(self, REWRITE_DRIVER, "simplify regions", self->scope, NULL);
  stop_if_due(self);
  open_stretch(self, TIDYING);
}

void numbering_transform_begin(Numbering *self, bool runs_others) {
  if (!self->depth)
    close_stretch(self, runs_others ? self->pass_name : NULL, false);
  if (self->depth || !runs_others)
    self->depth++;
}

void numbering_transform_end(Numbering *self, const char *name, void *transform) {
  if (!self->depth) {
    close_stretch(self, self->pass_name, false);
  } else if (!--self->depth) {
    count(self, REWRITE_TRANSFORM, name, transform, NULL);
    stop_if_due(self);
    open_stretch(self, self->pass_name);
  }
}

bool numbering_pattern_begin(Numbering *self) {
  bool is_outermost = !self->depth;
  if (is_outermost)
    begin_announced(self);
  self->depth++;
  return is_outermost;
}

void numbering_pattern_end(Numbering *self, bool applied) {
  if (--self->depth || !applied)
    return;
  count(self, REWRITE_PATTERN, NULL, NULL, NULL);
  stop_if_due(self);
}

/// Outside a driver, a fold is only a part of building an op, or of an analysis.
void numbering_fold(Numbering *self, void *op) {
  if (numbering_driver(self) == DRIVER_NONE)
    return;
  count(self, REWRITE_FOLD, "fold", op, NULL);
  if (self->driver == DRIVER_CONVERSION)
    stop_if_due(self);
}
