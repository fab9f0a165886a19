#include "lib/record/live.h"

#include "lib/pipeline/help_text.h"
#include "lib/record/recording.h"

static void free_program(void *given) {
  LiveProgram *program = given;
  source_unref(program->recording);
  g_clear_pointer(&program->passes, g_bytes_unref);
  g_free(program);
}

/// `program` may be null.
static Plan *plan_in(const LiveProgram *program, Span text) {
  g_autoptr(Source) source = source_from_text("<edit>", text);
  if (program) {
    LiveProgram *own = g_memdup2(program, sizeof *program);
    source_ref(own->recording);
    own->passes = own->passes ? g_bytes_ref(own->passes) : NULL;
    source->program = source->provided = own;
    source->free_provided = free_program;
    source->backend = &((const Recording *)program->recording->provided)->live;
  }
  return plan_new(source, MODULE_OP, NULL);
}

/// The first checkpoint of a run is the one that is outside every pass.
static RecordedStep *start_of_run(const Recording *recording, int number) {
  RecordedStep *step = recording_step(recording, number);
  while (step->end != 1)
    step--;
  return step;
}

static GBytes *list_passes(Session *session, const LiveProgram *program, GError **error) {
  g_autoptr(Plan) plan = plan_in(program, span_of("module {}"));
  return engine_ask_text(session->engine, &QUESTION(list_passes, plan, 0, NULL), error);
}

Plan *live_go_on_from(Session *session, Place place, Span text) {
  g_autoptr(Plan) in_shell = plan_in(NULL, text);
  Recording *recording = place.plan->source->provided;
  Checkpoint *checkpoint = start_of_run(recording, place.step)->checkpoint;
  if (host_config()->tool || host_is_extended() || !checkpoint || checkpoint->is_gone)
    return g_steal_pointer(&in_shell);
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "listing the program's passes", 0);
  g_autoptr(GError) failure = NULL;
  LiveProgram program = {place.plan->source, checkpoint->socket, recording->lacks};
  program.passes = checkpoint->passes =
      checkpoint->passes ?: list_passes(session, &program, &failure);
  if (program.passes && span_find(span_of_bytes(program.passes), HELP_TEXT_ANCHOR))
    return plan_in(&program, text);
  if (!program.passes || engine_reach(session->engine, in_shell, 0, &failure)) {
    session_warn(session,
                 "the program has no passes that can be added by name, so mlirsh's own are used");
    return g_steal_pointer(&in_shell);
  }
  session_warn(session, "the program has no passes that can be added by name; for those of the "
                        "project, start with --opt and its *-opt program");
  return plan_in(&program, text);
}
