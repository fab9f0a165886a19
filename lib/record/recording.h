// A recording: the passes that a program ran, as steps. Each is the time between two moments, so
// the steps follow each other without a gap, and a pass comes after those that ran inside it.
#ifndef MLIRSH_RECORD_RECORDING_H
#define MLIRSH_RECORD_RECORDING_H

#include "agent/protocol.h"
#include "lib/protocol/backend.h"
#include "lib/session/row.h"

/// A fork of the program, which waits at a moment.
typedef struct {
  const char *socket;
  pid_t pid;
  bool is_spare, is_gone;
  Source *source; ///< Its IR, for the engine; or null.
  GBytes *passes; ///< Those that it has registered, once they are listed.
} Checkpoint;

typedef struct {
  NoteKind kind; ///< The note that ends it; NOTE_BEGIN if the program ended first.
  const char *pass, *options, *symbol;
  const char *nest;    ///< The ops from the top one to that of the pass, with spaces between.
  const char *pattern; ///< If it failed or never ended: the pattern that it was in, or null.
  Span changes;        ///< The texts of its note.
  int run;
  int first;  ///< The first of the steps inside it, or else its own number.
  int inside; ///< The step of the pass that it ran inside, or 0.
  uint32_t start, end, ops;
  uint64_t trail;
  StepState state;
  bool is_idle; ///< Nothing has changed since the step before.
  double seconds;
  Checkpoint *checkpoint; ///< At its end; or null.
  Plan *plan;             ///< The way in which its IR was last asked for; or null.
} RecordedStep;

typedef struct {
  GBytes *notes;
  GStringChunk *texts;
  GArray *steps; ///< Step 0 is the first module. There are none if no pass ran.
  GPtrArray *checkpoints;
  GPtrArray *problems;        ///< Why passes were not recorded.
  char *lacks[GROUP_IF_USED]; ///< As in an Attachment.
  bool is_partial;            ///< As in some Note.
  bool has_mlir;              ///< Some program had its symbols.
  int lifeline;               ///< The checkpoints end when it is closed.
  GPtrArray *held_plans;
  Backend replaying, live; ///< Without the abilities that the program lacks symbols for.
} Recording;

Recording *recording_new(void);
void recording_free(Recording *recording);
/// Those that are not freed, the oldest first.
const GList *recordings_alive(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recording, recording_free)

/// Takes the first note off `rest`. False if there is no whole one.
bool note_next(Span *rest, Note *note, Span *texts);
/// Takes the first text off those of a note.
const char *note_next_text(Span *texts);

/// Makes the steps from `recording->notes`. Its checkpoints must be those of the notes, in order.
void recording_read_notes(Recording *recording);

static inline RecordedStep *recording_step(const Recording *recording, int number) {
  return &g_array_index(recording->steps, RecordedStep, number);
}

/// The innermost step that failed or never ended, in the last run that has one; or 0.
int recording_failed_step(const Recording *recording);

#endif
