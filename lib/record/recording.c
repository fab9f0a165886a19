#include "lib/record/recording.h"

#include "lib/support/file.h"

static void clear_step(void *step) {
  plan_replace(&((RecordedStep *)step)->plan, NULL);
}

static void free_checkpoint(void *checkpoint) {
  g_clear_pointer(&((Checkpoint *)checkpoint)->source, source_unref);
  g_clear_pointer(&((Checkpoint *)checkpoint)->passes, g_bytes_unref);
  g_free(checkpoint);
}

static GList *alive;

const GList *recordings_alive(void) {
  return alive;
}

Recording *recording_new(void) {
  Recording *recording = g_new(Recording, 1);
  *recording =
      (Recording){.texts = g_string_chunk_new(BUFSIZ),
                  .steps = g_array_new(false, false, sizeof(RecordedStep)),
                  .checkpoints = g_ptr_array_new_with_free_func(free_checkpoint),
                  .problems = g_ptr_array_new(),
                  .lifeline = -1,
                  .held_plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_unref)};
  g_array_set_clear_func(recording->steps, clear_step);
  alive = g_list_append(alive, recording);
  return recording;
}

void recording_free(Recording *recording) {
  alive = g_list_remove(alive, recording);
  file_close(&recording->lifeline);
  g_clear_pointer(&recording->notes, g_bytes_unref);
  g_string_chunk_free(recording->texts);
  g_array_unref(recording->steps);
  g_ptr_array_unref(recording->checkpoints);
  g_ptr_array_unref(recording->problems);
  g_ptr_array_unref(recording->held_plans);
  for (int group = 0; group < GROUP_IF_USED; group++)
    g_free(recording->lacks[group]);
  g_free(recording);
}

bool note_next(Span *rest, Note *note, Span *texts) {
  if (rest->length < sizeof *note)
    return false;
  memcpy(note, rest->data, sizeof *note);
  if (rest->length - sizeof *note < note->length)
    return false;
  *texts = (Span){rest->data + sizeof *note, note->length};
  *rest = span_between(span_end(*texts), span_end(*rest));
  return true;
}

const char *note_next_text(Span *texts) {
  const char *text = texts->data, *end = texts->length ? memchr(text, 0, texts->length) : NULL;
  *texts = end ? span_between(end + 1, span_end(*texts)) : (Span){0};
  return end ? text : "";
}

// ---- Threads and processes write their notes side by side, so those are first sorted into runs.

typedef struct {
  Note note;
  Span texts;
  Checkpoint *checkpoint;
} Entry;

static GPtrArray *sort_into_runs(Recording *recording) {
  GPtrArray *runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
  g_autoptr(GHashTable) run_of_thread = g_hash_table_new(NULL, NULL);
  guint checkpoints = 0;
  Entry entry = {0};
  for (Span rest = span_of_bytes(recording->notes); note_next(&rest, &entry.note, &entry.texts);) {
    gpointer thread = GINT_TO_POINTER(entry.note.thread);
    if (entry.note.kind == NOTE_PATTERN) {
      g_ptr_array_add(runs, g_array_new(false, false, sizeof(Entry)));
      g_hash_table_insert(run_of_thread, thread, runs->pdata[runs->len - 1]);
    }
    if (entry.note.kind == NOTE_CHECKPOINT)
      entry.checkpoint = recording->checkpoints->pdata[checkpoints++];
    recording->is_partial |= entry.note.is_partial;
    GArray *run = g_hash_table_lookup(run_of_thread, thread);
    if (entry.note.kind == NOTE_PROBLEM)
      g_ptr_array_add(recording->problems, (gpointer)note_next_text(&entry.texts));
    else if (run)
      g_array_append_val(run, entry);
  }
  return runs;
}

static const char *keep(const Recording *recording, Span text) {
  g_autofree char *valid = g_utf8_make_valid(text.data ?: "", (gssize)text.length);
  return g_string_chunk_insert_const(recording->texts, valid);
}

/// The agent gives "name{options}", or "unknown<Class>" for a pass that has no flag.
static RecordedStep begin_pass(const Recording *recording, Entry entry) {
  Span pass = span_of(note_next_text(&entry.texts)), options = {0};
  const char *nest = note_next_text(&entry.texts), *brace = span_find(pass, "{");
  Span symbol = span_of(note_next_text(&entry.texts));
  if (span_starts_with(pass, "unknown<")) {
    pass = span_between(pass.data + strlen("unknown<"), span_end(pass) - 1);
  } else if (brace && g_str_has_suffix(pass.data, "}")) {
    options = span_trim(span_between(brace + 1, span_end(pass) - 1));
    pass = span_between(pass.data, brace);
  }
  return (RecordedStep){.kind = NOTE_BEGIN,
                        .pass = keep(recording, pass),
                        .options = options.length ? keep(recording, options) : NULL,
                        .symbol = symbol.length > 2
                                      ? keep(recording, (Span){symbol.data + 1, symbol.length - 2})
                                      : NULL,
                        .nest = keep(recording, span_of(nest)),
                        .first = (int)recording->steps->len,
                        .start = entry.note.moment};
}

static void add_step(Recording *recording, RecordedStep step) {
  int number = (int)recording->steps->len;
  for (int inner = number - 1; inner >= step.first;
       inner = recording_step(recording, inner)->first - 1)
    recording_step(recording, inner)->inside = number;
  g_array_append_val(recording->steps, step);
}

static StepState state_of(Note note) {
  return note.kind == NOTE_MODULE ? STEP_UNKNOWN
         : note.failed            ? STEP_FAILED
         : note.changed           ? STEP_CHANGED
         : note.relocated         ? STEP_RELOCATED
                                  : STEP_UNCHANGED;
}

static void read_run(Recording *recording, const GArray *entries, int run) {
  g_autoptr(GArray) open = g_array_new(false, false, sizeof(RecordedStep));
  Span suspect = g_array_index(entries, Entry, 0).texts;
  uint32_t last_start = 0;
  guint first = recording->steps->len;
  for (guint i = 1; i < entries->len; i++) {
    Entry entry = g_array_index(entries, Entry, i);
    Note note = entry.note;
    RecordedStep step = {.pass = note.moment == 1 ? "(a new run of passes)" : "(another module)"};
    if (note.kind == NOTE_CHECKPOINT) {
      recording_step(recording, (int)recording->steps->len - 1)->checkpoint = entry.checkpoint;
      continue;
    }
    if (note.kind == NOTE_BEGIN) {
      step = begin_pass(recording, entry);
      step.run = run;
      last_start = step.start;
      g_array_append_val(open, step);
      continue;
    }
    if (note.kind != NOTE_MODULE && open->len)
      step = g_array_index(open, RecordedStep, open->len - 1);
    if (note.kind == NOTE_END && open->len)
      g_array_set_size(open, open->len - 1);
    else
      step.first = (int)recording->steps->len;
    // A project may have adaptors of its own.
    if (note.ends_idly && !note.failed && g_str_has_suffix(step.pass, "daptor"))
      continue;
    step.kind = note.kind;
    step.run = run;
    step.changes = entry.texts;
    step.end = note.moment;
    step.ops = note.ops;
    step.trail = note.trail;
    step.state = state_of(note);
    step.is_idle = note.ends_idly;
    step.seconds = (double)note.nanoseconds / 1e9;
    add_step(recording, step);
  }
  for (guint i = open->len; i-- > 0;) {
    RecordedStep step = g_array_index(open, RecordedStep, i);
    step.state = STEP_FAILED;
    add_step(recording, step);
  }
  const char *pattern = note_next_text(&suspect);
  for (guint i = first; *pattern && i < recording->steps->len; i++)
    if (recording_step(recording, (int)i)->start == last_start)
      recording_step(recording, (int)i)->pattern = keep(recording, span_of(pattern));
}

void recording_read_notes(Recording *recording) {
  g_autoptr(GPtrArray) runs = sort_into_runs(recording);
  for (guint run = 0; run < runs->len; run++)
    read_run(recording, runs->pdata[run], (int)run);
}

int recording_failed_step(const Recording *recording) {
  int last = (int)recording->steps->len - 1;
  while (last > 0 && recording_step(recording, last)->state != STEP_FAILED)
    last--;
  for (int inner = last - 1; last > 0 && inner >= recording_step(recording, last)->first; inner--)
    if (recording_step(recording, inner)->inside == last &&
        recording_step(recording, inner)->state == STEP_FAILED)
      last = inner;
  return MAX(last, 0);
}
