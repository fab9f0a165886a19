// A recorded program: the source names a checkpoint, of which the twin is a fork. A step lets that
// go on to a later moment. lib/record/provider.c makes such plans.
#include "lib/worker/backend/attached/backend.h"
#include "lib/worker/backend/attached/events.h"
#include "lib/worker/backend/attached/mirror.h"
#include "lib/worker/backend/attached/print.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/ir/counter.h"
#include "lib/worker/queries/list_rewrites.h"

static bool refuse(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED,
              "a recording is read-only, and %s needs a live module; `goto N` makes one", what);
}

static bool prepare(Module *module, GError **error G_GNUC_UNUSED) {
  attached_prepare(module, (Attached){.is_heavy = true, .is_replay = true});
  return true;
}

static bool load(Module *module, const Source *source, GError **error) {
  if (source->provider)
    return refuse("this command", error);
  attached_state(module)->checkpoint = span_of_bytes(source->bytes).data;
  Twin *twin = twin_fork(module, NULL, error);
  if (!twin)
    return false;
  attached_adopt(module, twin);
  module->status->companion = twin->pid;
  attached_state(module)->mirror = mirror_new(module);
  module->is_partial = true;
  return true;
}

/// The step's options are the moments at which its pass starts and ends, and the trail there.
static bool run_step(Module *module, const Slice *slice G_GNUC_UNUSED, const SliceStep *step,
                     StepRun *run G_GNUC_UNUSED, GError **error) {
  char *rest = strchr(step->text, '{') + 1;
  guint64 start = g_ascii_strtoull(rest, &rest, 10), end = g_ascii_strtoull(rest, &rest, 10);
  guint64 trail = g_ascii_strtoull(rest, NULL, 10);
  bool is_watched = counter_is_needed(step), is_abandoned = false;
  g_autofree char *moments =
      g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GUINT64_FORMAT, is_watched ? start : 0, end);
  TwinPasses passes = {moments};
  g_autoptr(GError) failure = NULL;
  module->is_partial =
      is_watched ? counter_run(module, events_run, &passes, (WatchOptions){.verifies = true},
                               step->stop, &is_abandoned, &failure)
                 : events_run(module, &passes, (WatchOptions){0}, &failure);
  if (!is_abandoned && attached_state(module)->trail != trail)
    return fail(
        error, FAILURE_UNSUPPORTED,
        "the replay does not repeat the recording, so this IR is not known: a pass depends "
        "on chance, on a file that has changed, or on a program that a replay may not start");
  return !is_watched || !failure || fail_with(error, &failure);
}

/// In the middle of a run, the module as a whole need not be valid.
static bool print(Module *module, const PrintStyle *style, const Printer *printer, GError **error) {
  module->verified = false;
  return attached_print(module, style, printer, error);
}

static bool look(Module *module, GError **error) {
  module->verified = false;
  return attached_look(module, error);
}

const Backend replay_backend = {
    .abilities = CAN_HOLD_MODULE | CAN_WATCH_PASSES | CAN_TAG,
    .refuse = refuse,
    .patience = 0.5,
    .prepare = prepare,
    .load = load,
    .print = print,
    .fork = attached_fork,
    .look = look,
    .write_bytecode = attached_write_bytecode,
    .run_step = run_step,
    .list_rewrites = list_rewrites_with_hooks,
};
