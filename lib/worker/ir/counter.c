// Feeds the numbering from the hooks of a run, and describes each rewrite.
#include "lib/worker/ir/counter.h"

#include <setjmp.h>

#include "lib/worker/ir/access.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/RewriteDrivers.h"

/// What a rewrite is about. The op itself may be gone by the time that it is reported.
typedef struct {
  const char *op;
  MlirLocation location;
  const char *symbol;
} Site;

/// How long the lists of ops were when a pattern began.
typedef struct {
  guint made, erased;
} Mark;

/// The outermost pattern that is being tried.
typedef struct {
  const char *name;
  Site site;
  MlirOperation root;
  bool root_is_listed; // It is among the erased ops, or does not belong there.
} Pattern;

typedef struct {
  Module *module;
  Numbering numbering;
  jmp_buf escape;
  Pattern pattern;
  GPtrArray *made, *erased; // The names of ops, since the last rewrite.
  GArray *marks;            // For each pattern that is being tried.
  GPtrArray *scripts;       // The lines of the transform ops that are being applied.
} Counter;

// MLIR's hooks are the whole process's, so there is one of each.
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
  return counter.numbering.number + 1;
}

const char *counter_script_line(void) {
  return counter.scripts && counter.scripts->len ? counter.scripts->pdata[counter.scripts->len - 1]
                                                 : NULL;
}

MlirOperation counter_scope(void) {
  return counter.module->access->reach(counter.module, (MlirOperation){counter.numbering.scope});
}

void counter_stop(void) {
  counter.numbering.stop = counter.numbering.count;
}

static Site site_of(MlirOperation op, bool with_symbol) {
  bool is_wanted = with_symbol && observer && observer->rewrite;
  return (Site){.op = op_name(op),
                .location = mlirOperationGetLocation(op),
                .symbol = is_wanted ? op_enclosing_symbol(op) : NULL};
}

static void report(RewriteKind kind, const char *name, Site site) {
  const Numbering *numbering = &counter.numbering;
  g_autofree char *location = location_text(site.location);
  g_autofree char *made = op_names_summary(counter.made);
  g_autofree char *erased = op_names_summary(counter.erased);
  Rewrite rewrite = {.number = numbering->number,
                     .stop = numbering->count,
                     .start = numbering->start,
                     .kind = kind,
                     .name = name,
                     .pass = numbering->pass_name,
                     .op = site.op,
                     .location = location,
                     .symbol = site.symbol,
                     .script = counter_script_line(),
                     .made = made,
                     .erased = erased};
  observer->rewrite(&rewrite, observer->data);
}

// ---- What the numbering asks for

static OpFingerprint fingerprint(void *op, void *unused G_GNUC_UNUSED) {
  MlirshFingerprint taken =
      counter.module->access->fingerprint(counter.module, (MlirOperation){op});
  return (OpFingerprint){.structure = taken.structure, .locations = taken.locations};
}

static void may_begin(void *unused G_GNUC_UNUSED) {
  if (observer && observer->start == counter.numbering.start)
    observer->at_start(observer->data);
}

static void counted(RewriteKind kind, const char *name, void *op, void *unused G_GNUC_UNUSED) {
  bool is_wanted = observer && observer->rewrite;
  if (is_wanted && kind == REWRITE_PATTERN) {
    if (!counter.pattern.root_is_listed) // A conversion erases it only when it ends.
      g_ptr_array_add(counter.erased, (gpointer)counter.pattern.site.op);
    report(kind, counter.pattern.name, counter.pattern.site);
  } else if (is_wanted) {
    report(kind, name, site_of((MlirOperation){op}, kind != REWRITE_TRANSFORM));
  }
  g_ptr_array_set_size(counter.made, 0);
  g_ptr_array_set_size(counter.erased, 0);
}

static void abandon(void *unused G_GNUC_UNUSED) {
  longjmp(counter.escape, 1);
}

/// A conversion that is cut short may complain of the casts that it is left with.
static void end_conversion(void *unused G_GNUC_UNUSED) {
  diagnostics_divert(g_string_new(NULL));
  counter.module->access->end_conversion(counter.module);
}

static const NumberingHost HOST = {.fingerprint = fingerprint,
                                   .may_begin = may_begin,
                                   .counted = counted,
                                   .abandon = abandon,
                                   .end_conversion = end_conversion};

// ---- MLIR's hooks

static void before_pass(const void *pass, const char *name, MlirOperation op,
                        void *unused G_GNUC_UNUSED) {
  numbering_pass_begin(&counter.numbering, pass, name, op.ptr, counter.module->measures.size);
}

static void after_pass(const char *name G_GNUC_UNUSED, MlirOperation op G_GNUC_UNUSED,
                       bool failed G_GNUC_UNUSED, void *unused G_GNUC_UNUSED) {
  numbering_pass_end(&counter.numbering);
}

static void driver_begin(bool conversion, void *unused G_GNUC_UNUSED) {
  numbering_driver_begin(&counter.numbering, conversion ? DRIVER_CONVERSION : DRIVER_GREEDY);
}

static void driver_end(void *unused G_GNUC_UNUSED) {
  if (numbering_driver(&counter.numbering) == DRIVER_CONVERSION && observer && observer->converted)
    observer->converted(observer->data);
  numbering_driver_end(&counter.numbering);
}

static void checked_dead(MlirOperation op, bool is_dead, void *unused G_GNUC_UNUSED) {
  if (!numbering_visit(&counter.numbering))
    return;
  if (observer && observer->visited)
    observer->visited(op, observer->data);
  if (!is_dead)
    return;
  TELL(erased, op);
  g_ptr_array_add(counter.erased, (gpointer)op_name(op));
  numbering_erase_dead(&counter.numbering, op.ptr);
}

static void simplify_begin(void *unused G_GNUC_UNUSED) {
  numbering_simplify_begin(&counter.numbering);
}

static void simplify_end(bool changed, void *unused G_GNUC_UNUSED) {
  numbering_simplify_end(&counter.numbering, changed);
}

static bool runs_others(MlirOperation transform) {
  return mlirOperationGetNumRegions(transform) ||
         g_strv_contains(STRINGS("transform.include", "transform.foreach_match",
                                 "transform.apply_registered_pass"),
                         op_name(transform));
}

/// FILE:LINE, interned.
static const char *line_of(MlirOperation transform) {
  MlirLocation location = mlirOperationGetLocation(transform);
  MlirLocation position = location_position(location);
  g_autofree char *line = location_text(mlirLocationIsNull(position) ? location : position);
  if (!mlirLocationIsNull(position))
    *strrchr(line, ':') = '\0';
  return g_intern_string(line);
}

static void transform_begin(MlirOperation transform, void *unused G_GNUC_UNUSED) {
  numbering_transform_begin(&counter.numbering, runs_others(transform));
  g_ptr_array_add(counter.scripts, (gpointer)line_of(transform));
}

static void transform_end(MlirOperation transform, bool succeeded G_GNUC_UNUSED,
                          void *unused G_GNUC_UNUSED) {
  numbering_transform_end(&counter.numbering, op_name(transform), transform.ptr);
  g_ptr_array_set_size(counter.scripts, (int)counter.scripts->len - 1);
}

static void pattern_begin(Span name, MlirOperation root, bool conversion,
                          void *unused G_GNUC_UNUSED) {
  if (numbering_pattern_begin(&counter.numbering))
    counter.pattern = (Pattern){.name = pattern_name(name),
                                .site = site_of(root, true),
                                .root = root,
                                .root_is_listed = !conversion};
  Mark mark = {.made = counter.made->len, .erased = counter.erased->len};
  g_array_append_val(counter.marks, mark);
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
  numbering_pattern_end(&counter.numbering, applied);
}

static void created(MlirOperation op, void *unused G_GNUC_UNUSED) {
  g_ptr_array_add(counter.made, (gpointer)op_name(op));
  TELL(created, op);
}

static void erased(MlirOperation op, void *unused G_GNUC_UNUSED) {
  g_ptr_array_add(counter.erased, (gpointer)op_name(op));
  counter.pattern.root_is_listed |= mlirOperationEqual(op, counter.pattern.root);
  TELL(erased, op);
}

static void modified(MlirOperation op, void *unused G_GNUC_UNUSED) {
  counter.pattern.root_is_listed |= mlirOperationEqual(op, counter.pattern.root);
  TELL(modified, op);
}

static void folded(MlirOperation op, bool in_place, void *unused G_GNUC_UNUSED) {
  TELL(folded, op, in_place);
  if (!in_place && numbering_driver(&counter.numbering) != DRIVER_NONE)
    g_ptr_array_add(counter.erased, (gpointer)op_name(op));
  numbering_fold(&counter.numbering, op.ptr);
}

static void refused(Span reason, void *unused G_GNUC_UNUSED) {
  TELL(refused, reason);
}

static void offered(Span name, void *unused G_GNUC_UNUSED) {
  TELL(offered, name);
}

static void legality(MlirOperation op, MlirshLegality verdict, void *unused G_GNUC_UNUSED) {
  observer->legality(op, verdict, observer->data);
}

/// The next event would otherwise take a fingerprint, or end the step.
static bool can_wait(void *unused G_GNUC_UNUSED) {
  const Numbering *numbering = &counter.numbering;
  return !(observer && observer->changes_ops) && !numbering->stretch &&
         (!numbering->stop || numbering->count < numbering->stop);
}

bool counter_run(Module *module, WatchedRun *run, const void *passes, WatchOptions options,
                 int stop, bool *abandoned, GError **error) {
  counter = (Counter){.module = module,
                      .numbering = {.host = &HOST, .stop = stop},
                      .made = g_ptr_array_new(),
                      .erased = g_ptr_array_new(),
                      .marks = g_array_new(false, false, sizeof(Mark)),
                      .scripts = g_ptr_array_new()};
  static MlirshRewriteHooks rewrite_hooks = {.patternBegin = pattern_begin,
                                             .patternEnd = pattern_end,
                                             .created = created,
                                             .erased = erased,
                                             .modified = modified,
                                             .folded = folded};
  static MlirshDriverHooks driver_hooks = {.driverBegin = driver_begin,
                                           .driverEnd = driver_end,
                                           .checkedDead = checked_dead,
                                           .simplifyBegin = simplify_begin,
                                           .simplifyEnd = simplify_end,
                                           .transformBegin = transform_begin,
                                           .transformEnd = transform_end};
  static const PassHooks pass_hooks = {.before = before_pass, .after = after_pass};
  rewrite_hooks.refused = observer && observer->hooks && observer->hooks->refused ? refused : NULL;
  rewrite_hooks.offered = observer && observer->hooks && observer->hooks->offered ? offered : NULL;
  driver_hooks.legality = observer && observer->legality ? legality : NULL;
  options.passes = &pass_hooks;
  options.rewrites = &rewrite_hooks;
  options.drivers = &driver_hooks;
  options.can_wait = can_wait;
  // What MLIR's frames own is leaked. They hold no lock that is taken again, with no other thread.
  if (setjmp(counter.escape))
    *abandoned = true;
  else
    run(module, passes, options, error);
  diagnostics_divert(NULL);
  mlirshSetRewriteHooks(NULL, NULL);
  mlirshSetDriverHooks(NULL, NULL);
  module->verified &= !*abandoned;
  return !*error;
}
