// Patterns, folds and erasures announce themselves. Other code, such as a pass's own or the
// driver's hoisting of constants, does not. So a "stretch" of it is one rewrite if the fingerprint
// of the op that the pass runs on differs at its two ends.
#include "lib/worker/ir/counter.h"

#include <mlir-c/Diagnostics.h>
#include <setjmp.h>

#include "lib/worker/ir/hooks.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/RewriteDrivers.h"

/// A pass may start a driver for each op. Past this many stretches on one op, or past so many ops
/// fingerprinted if that is more, what the pass does itself counts with the next rewrite.
enum { FEWEST_STRETCHES = 32, OPS_FINGERPRINTED = 2000000, NAMES_SHOWN = 6 };

typedef enum { NO_DRIVER, GREEDY, CONVERSION } Driver;

/// What a rewrite is about. The op itself may be gone by the time that it is reported.
typedef struct {
  const char *op;
  MlirLocation location;
  const char *symbol;
} Site;

typedef struct {
  guint made, erased;
} Mark;

typedef struct {
  Module *module;
  int stop, count, number, start;
  jmp_buf escape;
  bool is_ending; // A conversion is committing its work, after which the step is abandoned.

  int pass_depth;
  MlirPass pass;
  const char *pass_name;
  MlirOperation scope; // What the outermost pass runs on.
  int count_before_pass;
  MlirPass whole_pass; // If the last rewrite was all that this pass did to an op.

  int depth; // Above 0 inside something that is one rewrite.
  Driver driver;
  const char *pattern;
  Site site;
  MlirOperation root;
  bool root_stays;
  GPtrArray *made, *erased;
  GArray *marks;      // For each pattern that is being tried.
  GPtrArray *scripts; // The lines of the transform ops that are being applied.

  const char *stretch; // Its name, or null if none is open.
  MlirshFingerprint before;
  int stretches_left;
} Counter;

static Counter counter;

static const RewriteObserver *observer;

#define TELL(hook, ...)                                                                            \
  do {                                                                                             \
    if (observer && observer->hooks && observer->hooks->hook)                                      \
      observer->hooks->hook(__VA_ARGS__, observer->data);                                          \
  } while (0)

void counter_observe(const RewriteObserver *new_observer) {
  observer = new_observer;
}

bool counter_is_needed(const SliceStep *step) {
  return step->stop || observer;
}

int counter_next_number(void) {
  return counter.number + 1;
}

const char *counter_script_line(void) {
  return counter.scripts && counter.scripts->len ? counter.scripts->pdata[counter.scripts->len - 1]
                                                 : NULL;
}

MlirOperation counter_scope(void) {
  return counter.scope;
}

void counter_stop(void) {
  counter.stop = counter.count;
}

static void may_begin(void) {
  counter.start++;
  if (observer && observer->start == counter.start)
    observer->at_start(observer->data);
}

static Site site_of(MlirOperation op) {
  bool is_wanted = observer && observer->rewrite;
  return (Site){op_name(op), mlirOperationGetLocation(op),
                is_wanted ? op_enclosing_symbol(op) : NULL};
}

/// "2 arith.addi, arith.constant", or null for none.
static char *sum_up(const GPtrArray *names) {
  const char *distinct[NAMES_SHOWN];
  int counts[NAMES_SHOWN] = {0}, shown = 0, others = 0;
  EACH (const char, name, names) {
    int at = 0;
    while (at < shown && distinct[at] != name)
      at++;
    if (at == NAMES_SHOWN) {
      others++;
      continue;
    }
    distinct[at] = name;
    counts[at]++;
    shown = MAX(shown, at + 1);
  }
  GString *text = shown ? g_string_new(NULL) : NULL;
  for (int i = 0; i < shown; i++) {
    g_string_append(text, i ? ", " : "");
    if (counts[i] > 1)
      g_string_append_printf(text, "%d ", counts[i]);
    g_string_append(text, distinct[i]);
  }
  if (others)
    g_string_append_printf(text, " and %d more", others);
  return text ? g_string_free(text, false) : NULL;
}

static void count(RewriteKind kind, const char *name, Site site, bool is_whole_pass) {
  if (counter.is_ending)
    return;
  counter.count++;
  counter.number += !is_whole_pass || counter.whole_pass.ptr != counter.pass.ptr;
  counter.whole_pass = is_whole_pass ? counter.pass : (MlirPass){NULL};
  if (observer && observer->rewrite) {
    g_autofree char *location = location_text(site.location);
    g_autofree char *made = sum_up(counter.made);
    g_autofree char *erased = sum_up(counter.erased);
    observer->rewrite(&(Rewrite){counter.number, counter.count, counter.start, kind, name,
                                 counter.pass_name, site.op, location, site.symbol,
                                 counter_script_line(), made, erased},
                      observer->data);
  }
  g_ptr_array_set_size(counter.made, 0);
  g_ptr_array_set_size(counter.erased, 0);
}

/// Call it where the rewrites so far are complete. A conversion's live IR still has the ops that it
/// has replaced, so that is left to end by itself.
static void stop_if_due(void) {
  if (!counter.stop || counter.count < counter.stop)
    return;
  if (counter.driver != CONVERSION)
    longjmp(counter.escape, 1);
  if (!counter.is_ending)
    mlirshEndConversion();
  counter.is_ending = true;
}

static MlirshFingerprint fingerprint(void) {
  return mlirshOperationFingerprint(counter.scope);
}

static void open_stretch(const char *name) {
  counter.stretch = counter.stretches_left-- > 0 ? name : NULL;
  if (counter.stretch)
    counter.before = fingerprint();
  may_begin();
}

/// If one is open, `next` may open the following one, which saves a fingerprint.
static void close_stretch(const char *next, bool ends_pass) {
  const char *name = counter.stretch;
  if (!name)
    return;
  MlirshFingerprint after = fingerprint();
  bool is_whole_pass = ends_pass && counter.count == counter.count_before_pass;
  if (after.structure != counter.before.structure ||
      (is_whole_pass && after.locations != counter.before.locations))
    count(name == counter.pass_name ? REWRITE_PASS : REWRITE_DRIVER, name, site_of(counter.scope),
          is_whole_pass);
  counter.stretch = next;
  counter.before = after;
  stop_if_due();
  may_begin();
}

static const char TIDYING[] = "hoist constants and erase unreachable blocks";

static void before_pass(MlirPass pass, MlirOperation op, void *unused G_GNUC_UNUSED) {
  if (counter.pass_depth++)
    return;
  g_autofree char *name = span_copy(mlirshPassGetName(pass));
  counter.pass = pass;
  counter.pass_name = g_intern_string(name);
  counter.scope = op;
  counter.count_before_pass = counter.count;
  counter.stretches_left =
      MAX(FEWEST_STRETCHES, OPS_FINGERPRINTED / MAX(counter.module->measures.size, 1));
  open_stretch(counter.pass_name);
}

static void after_pass(MlirPass pass G_GNUC_UNUSED, MlirOperation op G_GNUC_UNUSED,
                       bool failed G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
  if (--counter.pass_depth)
    return;
  close_stretch(NULL, true);
  stop_if_due();
}

static void driver_begin(bool conversion, void *unused G_GNUC_UNUSED) {
  if (counter.depth || counter.driver) {
    counter.depth++;
    return;
  }
  close_stretch(conversion ? NULL : TIDYING, false);
  counter.driver = conversion ? CONVERSION : GREEDY;
}

static void driver_end(void *unused G_GNUC_UNUSED) {
  if (counter.depth) {
    counter.depth--;
    return;
  }
  if (counter.driver == CONVERSION && observer && observer->converted)
    observer->converted(observer->data);
  counter.driver = NO_DRIVER;
  stop_if_due();
  if (counter.stretch)
    close_stretch(counter.pass_name, false);
  else
    open_stretch(counter.pass_name);
}

static void checked_dead(MlirOperation op, bool is_dead, void *unused G_GNUC_UNUSED) {
  if (counter.depth || counter.driver != GREEDY)
    return;
  stop_if_due();
  close_stretch(NULL, false);
  may_begin();
  if (observer && observer->visited)
    observer->visited(op, observer->data);
  if (!is_dead)
    return;
  TELL(erased, op);
  g_ptr_array_add(counter.erased, (gpointer)op_name(op));
  count(REWRITE_DRIVER, ERASE_DEAD_OP, site_of(op), false);
}

static void simplify_begin(void *unused G_GNUC_UNUSED) {
  if (!counter.depth && counter.driver == GREEDY) {
    stop_if_due();
    close_stretch(NULL, false);
    may_begin();
  }
  counter.depth++;
}

static void simplify_end(bool changed, void *unused G_GNUC_UNUSED) {
  if (--counter.depth || counter.driver != GREEDY)
    return;
  if (changed)
    count(REWRITE_DRIVER, "simplify regions", site_of(counter.scope), false);
  stop_if_due();
  open_stretch(TIDYING);
}

/// Such an op only runs others, whose rewrites count one by one.
static bool runs_others(MlirOperation transform) {
  return mlirOperationGetNumRegions(transform) ||
         g_strv_contains(STRINGS("transform.include", "transform.foreach_match",
                                 "transform.apply_registered_pass"),
                         op_name(transform));
}

static void transform_begin(MlirOperation transform, void *unused G_GNUC_UNUSED) {
  if (!counter.depth)
    close_stretch(runs_others(transform) ? counter.pass_name : NULL, false);
  MlirLocation position = location_position(mlirOperationGetLocation(transform));
  g_autofree char *line =
      location_text(mlirLocationIsNull(position) ? mlirOperationGetLocation(transform) : position);
  if (!mlirLocationIsNull(position))
    *strrchr(line, ':') = '\0';
  g_ptr_array_add(counter.scripts, (gpointer)g_intern_string(line));
  counter.depth += counter.depth || !runs_others(transform);
}

static void transform_end(MlirOperation transform, bool succeeded G_GNUC_UNUSED,
                          void *unused G_GNUC_UNUSED) {
  if (!counter.depth) {
    close_stretch(counter.pass_name, false);
  } else if (!--counter.depth) {
    count(REWRITE_TRANSFORM, op_name(transform),
          (Site){op_name(transform), mlirOperationGetLocation(transform)}, false);
    stop_if_due();
    open_stretch(counter.pass_name);
  }
  g_ptr_array_set_size(counter.scripts, (int)counter.scripts->len - 1);
}

static void pattern_begin(Span name, MlirOperation root, bool conversion,
                          void *unused G_GNUC_UNUSED) {
  if (!counter.depth) {
    stop_if_due();
    close_stretch(NULL, false);
    may_begin();
    counter.pattern = pattern_name(name);
    counter.site = site_of(root);
    counter.root = root;
    counter.root_stays = !conversion;
  }
  counter.depth++;
  g_array_append_val(counter.marks, ((Mark){counter.made->len, counter.erased->len}));
  TELL(patternBegin, name, root, conversion);
}

static void pattern_end(bool applied, void *unused G_GNUC_UNUSED) {
  TELL(patternEnd, applied);
  Mark mark = g_array_index(counter.marks, Mark, counter.marks->len - 1);
  g_array_set_size(counter.marks, counter.marks->len - 1);
  if (!applied) {
    g_ptr_array_set_size(counter.made, (int)mark.made);
    g_ptr_array_set_size(counter.erased, (int)mark.erased);
  }
  if (--counter.depth || !applied)
    return;
  if (!counter.root_stays) // A conversion erases it only when it ends.
    g_ptr_array_add(counter.erased, (gpointer)counter.site.op);
  count(REWRITE_PATTERN, counter.pattern, counter.site, false);
  stop_if_due();
}

static void created(MlirOperation op, void *unused G_GNUC_UNUSED) {
  g_ptr_array_add(counter.made, (gpointer)op_name(op));
  TELL(created, op);
}

static void erased(MlirOperation op, void *unused G_GNUC_UNUSED) {
  g_ptr_array_add(counter.erased, (gpointer)op_name(op));
  counter.root_stays |= mlirOperationEqual(op, counter.root);
  TELL(erased, op);
}

static void modified(MlirOperation op, void *unused G_GNUC_UNUSED) {
  counter.root_stays |= mlirOperationEqual(op, counter.root);
  TELL(modified, op);
}

/// Outside a driver, a fold is only a part of building an op, or of an analysis.
static void folded(MlirOperation op, bool in_place, void *unused G_GNUC_UNUSED) {
  TELL(folded, op, in_place);
  if (counter.depth || !counter.driver)
    return;
  if (!in_place)
    g_ptr_array_add(counter.erased, (gpointer)op_name(op));
  count(REWRITE_FOLD, "fold", site_of(op), false);
  if (counter.driver == CONVERSION)
    stop_if_due();
}

static void refused(Span reason, void *unused G_GNUC_UNUSED) {
  TELL(refused, reason);
}

static MlirLogicalResult mute_if_ending(MlirDiagnostic diagnostic G_GNUC_UNUSED,
                                        void *unused G_GNUC_UNUSED) {
  return counter.is_ending ? mlirLogicalResultSuccess() : mlirLogicalResultFailure();
}

bool counter_run(Module *module, const Manager *manager, WatchOptions options, int stop,
                 bool *abandoned, GError **error) {
  if (!hooks_work(HOOKS_REWRITES, error) || !hooks_work(HOOKS_DRIVERS, error))
    return false;
  counter = (Counter){module,
                      .stop = stop,
                      .made = g_ptr_array_new(),
                      .erased = g_ptr_array_new(),
                      .marks = g_array_new(false, false, sizeof(Mark)),
                      .scripts = g_ptr_array_new()};
  static MlirshRewriteHooks rewrite_hooks = {pattern_begin, pattern_end, created,
                                             erased,        modified,    folded};
  static const MlirshDriverHooks driver_hooks = {driver_begin,   driver_end,   checked_dead,
                                                 simplify_begin, simplify_end, transform_begin,
                                                 transform_end};
  static const MlirshPassHooks pass_hooks = {before_pass, after_pass};
  rewrite_hooks.refused = observer && observer->hooks && observer->hooks->refused ? refused : NULL;
  options.hooks = &pass_hooks;
  mlirshSetRewriteHooks(&rewrite_hooks, NULL);
  mlirshSetDriverHooks(&driver_hooks, NULL);
  // A conversion that is cut short may complain of the casts that it is left with.
  MlirDiagnosticHandlerID muting =
      mlirContextAttachDiagnosticHandler(module->context, mute_if_ending, NULL, NULL);
  // What MLIR's frames own is leaked. They hold no lock that is taken again, with no other thread.
  if (setjmp(counter.escape))
    *abandoned = true;
  else
    watch_run(module, manager, options, error);
  mlirContextDetachDiagnosticHandler(module->context, muting);
  mlirshSetRewriteHooks(NULL, NULL);
  mlirshSetDriverHooks(NULL, NULL);
  module->verified &= !*abandoned;
  return !*error;
}
