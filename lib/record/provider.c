// The engine never sees the plan of a recording. For each place it gets a short plan, whose source
// is a checkpoint and whose steps are replays up to a moment.
#include "lib/record/provider.h"

#include <fnmatch.h>

#include "lib/record/live.h"

static Recording *recording_of(const Plan *plan) {
  return plan->source->provided;
}

static void free_recording(void *recording) {
  recording_free(recording);
}

/// A saved session brings only the command, and then there are no steps.
static Plan *open_source(Source *source, GError **error G_GNUC_UNUSED) {
  Recording *recording = source->provided = source->provided ?: recording_new();
  source->free_provided = free_recording;
  recording->replaying = *host_config()->replay_backend;
  recording->live = *host_config()->live_backend;
  unsigned lacking = recording->lacks[GROUP_TAGS] ? CAN_TAG : 0;
  recording->replaying.abilities &= ~lacking;
  recording->live.abilities &=
      ~(lacking | (recording->lacks[GROUP_REWRITES] ? CAN_WATCH_PASSES : 0));
  source->backend = &recording->replaying;
  g_autoptr(GPtrArray) steps = steps_new();
  for (guint number = 1; number < recording->steps->len; number++)
    g_ptr_array_add(steps,
                    step_new(NULL, recording_step(recording, (int)number)->pass, NULL, NULL));
  return plan_new(source, MODULE_OP, steps);
}

Plan *recording_plan(Recording *recording, const char *command) {
  g_auto(GStrv) words = g_strsplit(command, " ", -1);
  char **program = words;
  while (strchr(*program, '=') && program[1]) // Variables may come first.
    program++;
  g_autofree char *name = g_path_get_basename(*program);
  g_autoptr(Source) source = source_from_text(name, span_of(command));
  source->choice.recorded = true;
  source->provider = &recording_provider;
  source->provided = recording;
  return open_source(source, NULL);
}

// ---- Places

static int step_before(const Plan *plan, int step) {
  return step ? recording_step(recording_of(plan), step)->first - 1 : -1;
}

static Plan *with_replay(const Plan *plan, const RecordedStep *step, int stop) {
  g_autofree char *options = g_strdup_printf("%u %u %" G_GUINT64_FORMAT, step->start,
                                             step->end ?: G_MAXUINT32, step->trail);
  g_autoptr(Step) replay = step_new(NULL, "replay", options, NULL);
  return plan_with_step(plan, stop ? step_partial(replay, stop) : step_ref(replay));
}

/// From the nearest step that has a checkpoint, or that the engine may still hold.
static const Plan *way_to(const Source *source, int number, GError **error) {
  const Recording *recording = source->provided;
  RecordedStep *wanted = recording_step(recording, number), *from = wanted;
  if (wanted->kind == NOTE_BEGIN) {
    fail(error, FAILURE_USAGE, "the program ended in step %d; `print %d` shows what that was given",
         number, wanted->first - 1);
    return NULL;
  }
  while (!from->plan && from->end != 1 &&
         (!from->checkpoint || (from->checkpoint->is_gone && from->checkpoint->is_spare)))
    from--;
  Checkpoint *checkpoint = from->checkpoint;
  if (!from->plan && (!checkpoint || checkpoint->is_gone)) {
    fail(error, FAILURE_UNSUPPORTED,
         "the IR of step %d was not kept, for lack of memory; raise `set memory`, and `reload`",
         number);
    return NULL;
  }
  if (!from->plan) {
    checkpoint->source = source_from_text(source->name, span_of(checkpoint->socket));
    checkpoint->source->backend = source->backend;
    from->plan = plan_new(checkpoint->source, MODULE_OP, NULL);
  }
  wanted->plan = wanted->plan ?: with_replay(from->plan, wanted, 0);
  return wanted->plan;
}

static bool check_is_pass(const Recording *recording, int number, GError **error) {
  const RecordedStep *step = recording_step(recording, number);
  if (recording->lacks[GROUP_REWRITES])
    return fail(error, FAILURE_UNSUPPORTED, "this program's rewrites cannot be seen, since %s",
                recording->lacks[GROUP_REWRITES]);
  if (step->kind == NOTE_GAP)
    return fail(error, FAILURE_USAGE, "step %d is a part of step %d, which has its rewrites",
                number, step->inside);
  return step->kind != NOTE_MODULE ||
         fail(error, FAILURE_USAGE, "step %d is no pass, so it has no rewrites", number);
}

static bool locate(Place *place, Locating how, GError **error) {
  const Source *source = place->plan->source;
  const Recording *recording = source->provided;
  if (!recording->steps->len)
    return fail(error, FAILURE_USAGE, "a recording is not saved; `reload` runs the program again");
  RecordedStep *step = recording_step(recording, place->step);
  int stop = place->step ? plan_step(place->plan, place->step)->stop : 0;
  bool is_pass = how == LOCATE_PASS || stop;
  if (is_pass && !check_is_pass(recording, place->step, error))
    return false;
  // Constants are compared quickly only where one IR descends from the other.
  bool follows = how == LOCATE_AFTER_PREVIOUS && step->kind != NOTE_BEGIN &&
                 (!step->checkpoint || step->checkpoint->is_spare) && step->end != 1;
  const Plan *plan = way_to(source,
                            is_pass   ? step->first - 1
                            : follows ? place->step - 1
                                      : place->step,
                            error);
  if (plan && (is_pass || follows)) {
    Plan *longer = with_replay(plan, step, stop);
    g_ptr_array_add(recording->held_plans, longer);
    if (follows && !stop) {
      if (step->plan)
        g_ptr_array_add(recording->held_plans, step->plan);
      step->plan = plan_ref(longer);
    }
    plan = longer;
  }
  if (plan)
    *place = (Place){plan, plan_length(plan)};
  return plan;
}

static bool has_module(Place place) {
  const Recording *recording = recording_of(place.plan);
  return recording->steps->len && recording_step(recording, place.step)->kind != NOTE_BEGIN;
}

static bool is_idle(Place place) {
  return recording_step(recording_of(place.plan), place.step)->is_idle;
}

static int last_computed(Session *session G_GNUC_UNUSED, const Plan *plan G_GNUC_UNUSED) {
  return -1;
}

static GBytes *print_failed(Session *session, const PrintRequest *request, GError **error) {
  int step = recording_failed_step(recording_of(session->plan));
  return step ? place_print(session, (Place){session->plan, step}, request, error)
              : computed_provider.print_failed(session, request, error);
}

static char *failed_pipeline(const Plan *plan, int *input) {
  int number = recording_failed_step(recording_of(plan));
  if (!number)
    return NULL;
  const RecordedStep *step = recording_step(recording_of(plan), number);
  *input = step->first - 1;
  g_auto(GStrv) nest = g_strsplit(step->nest, " ", -1);
  g_autoptr(Step) nested = step_new((const char *const *)nest, step->pass, step->options, NULL);
  return g_strdup(nested->text);
}

// ---- Rows

static void list(Session *session G_GNUC_UNUSED, const Plan *plan, StepRow *rows) {
  for (int number = 1; number <= plan_length(plan); number++) {
    const RecordedStep *step = recording_step(recording_of(plan), number);
    const char *op = step->nest ? strrchr(step->nest, ' ') : NULL;
    char *text = g_strconcat(step->pass, step->kind == NOTE_GAP ? " (in part)" : "",
                             !op            ? ""
                             : step->symbol ? " on @"
                                            : " on ",
                             op ? step->symbol ?: op + 1 : "", NULL);
    rows[number - 1] =
        (StepRow){.text = text,
                  .brief = text,
                  .options = step->options,
                  .symbols = step->symbol ? g_strconcat("@", step->symbol, " ", NULL) : NULL,
                  .inside = step->inside,
                  .nested = number - step->first,
                  .state = step->state,
                  .is_reached = true,
                  .is_measured = step->kind == NOTE_END,
                  .seconds = step->seconds,
                  .ops = (int)step->ops};
  }
}

static bool count_change(Session *session G_GNUC_UNUSED, Place place, const char *glob,
                         CountChange *change, GError **error) {
  const Recording *recording = recording_of(place.plan);
  if (!recording->steps->len)
    return locate(&place, LOCATE_IR, error);
  const RecordedStep *step = recording_step(recording, place.step);
  change->is_total = step->kind == NOTE_MODULE;
  for (Span texts = step->changes; texts.length;) {
    const char *name = note_next_text(&texts), *number = note_next_text(&texts);
    if (fnmatch(glob, name, 0) == 0)
      change->count += (int)g_ascii_strtoll(number, NULL, 10);
  }
  return true;
}

const StepProvider recording_provider = {
    .load_command = "record",
    .is_command = true,
    .open = open_source,
    .list = list,
    .last_computed = last_computed,
    .locate = locate,
    .is_idle = is_idle,
    .step_before = step_before,
    .print_failed = print_failed,
    .failed_pipeline = failed_pipeline,
    .has_module = has_module,
    .count_change = count_change,
    .go_on_from = live_go_on_from,
};
