#include "lib/record/recorder.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "agent/wire.h"
#include "lib/attach/attachment.h"
#include "lib/protocol/process.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/machine.h"
#include "lib/support/program.h"

/// Weighing the checkpoints is slow, so it takes at most this share of the time.
static const double WEIGHING_SHARE = 0.05, WEIGHING_SECONDS = 0.5;

typedef struct {
  Recording *recording;
  int notes;
  size_t read; // Of the notes.
  int64_t budget, held;
  double next_weighing;
  InterruptListener outer_listener;
} Recorder;

static Recorder recorder;

static void find_checkpoints(void) {
  Recording *recording = recorder.recording;
  g_clear_pointer(&recording->notes, g_bytes_unref);
  recording->notes = file_map(recorder.notes);
  Span all = span_of_bytes(recording->notes), texts;
  if (all.length <= recorder.read)
    return;
  Span rest = span_between(all.data + recorder.read, span_end(all));
  for (Note note; note_next(&rest, &note, &texts);) {
    Checkpoint found = {.pid = note.pid, .is_spare = note.is_spare, .is_gone = note.pid <= 0};
    if (note.kind != NOTE_CHECKPOINT)
      continue;
    found.socket = g_string_chunk_insert(recording->texts, note_next_text(&texts));
    g_ptr_array_add(recording->checkpoints, g_memdup2(&found, sizeof found));
  }
  recorder.read = all.length - rest.length;
}

static void drop(Checkpoint *checkpoint) {
  AUTO_CLOSE int door = wire_connect(checkpoint->socket);
  if (door >= 0)
    wire_send(door, &(AgentRequest){ASK_RESUME}, sizeof(AgentRequest), NULL, 0);
  checkpoint->is_gone = true;
}

/// The spare ones are thinned out first. Then the oldest go, since a failure comes last.
static void trim(void) {
  g_autoptr(GPtrArray) all = g_ptr_array_new();
  for (const GList *each = recordings_alive(); each; each = each->next)
    g_ptr_array_extend(all, ((const Recording *)each->data)->checkpoints, NULL, NULL);
  g_autofree int64_t *sizes = g_new0(int64_t, all->len + 1);
  int64_t total = 0;
  for (guint i = 0; i < all->len; i++) {
    const Checkpoint *checkpoint = all->pdata[i];
    total += sizes[i] = checkpoint->is_gone ? 0 : process_shared_memory(checkpoint->pid);
  }
  for (guint stride = 2; stride <= 4 * all->len; stride *= 2) {
    bool is_last_round = stride > 2 * all->len;
    for (guint i = 0; i < all->len && total > recorder.budget; i++) {
      Checkpoint *checkpoint = all->pdata[i];
      if (!checkpoint->is_gone && total > sizes[i] &&
          (is_last_round || (checkpoint->is_spare && i % stride))) {
        drop(checkpoint);
        total -= sizes[i];
      }
    }
  }
  recorder.held = total;
}

static void while_running(void) {
  double started = clock_seconds();
  if (started > recorder.next_weighing) {
    find_checkpoints();
    trim();
    recorder.next_weighing =
        started + MAX((clock_seconds() - started) / WEIGHING_SHARE, WEIGHING_SECONDS);
  }
  if (recorder.outer_listener)
    recorder.outer_listener();
}

int64_t recorder_memory(void) {
  return recordings_alive() ? recorder.held : 0;
}

Recording *recorder_run(const char *command, const Settings *settings, ProgramRunner run,
                        const void *data, GError **error) {
  const char *obstacle = agent_obstacle();
  if (obstacle) {
    fail(error, FAILURE_UNSUPPORTED, "nothing can be recorded, since %s", obstacle);
    return NULL;
  }
  AUTO_CLOSE int notes = file_in_memory((Span){0}, error);
  AUTO_CLOSE int report = notes < 0 ? -1 : file_in_memory((Span){0}, error);
  int lifeline[2];
  struct stat status;
  if (report < 0)
    return NULL;
  if (fstat(notes, &status) != 0 || pipe2(lifeline, O_CLOEXEC) != 0) {
    fail_errno(error, "make a pipe");
    return NULL;
  }
  close(lifeline[0]); // Each checkpoint opens an end of its own.
  Recording *recording = recording_new();
  recording->lifeline = lifeline[1];
  g_autofree char *usher = program_installed_file(MLIRSH_USHER);
  g_autofree char *agent = program_installed_file(MLIRSH_AGENT);
  g_autofree char *variable = g_strdup_printf(RECORDING_VARIABLE "=%d %d %lu %d %d", getpid(),
                                              notes, status.st_ino, lifeline[1], report);
  recorder = (Recorder){.recording = recording,
                        .notes = notes,
                        .budget = settings->memory == SETTING_AUTO ? machine_memory() / 4
                                                                   : settings->memory / 4 * 3,
                        .next_weighing = clock_seconds() + WEIGHING_SECONDS,
                        .outer_listener = interrupt_set_listener(while_running)};
  run(STRINGS("env", variable, usher, "--record", agent, "/bin/sh", "-c", command), data, error);
  interrupt_set_listener(recorder.outer_listener);
  find_checkpoints();
  trim();
  recording_read_notes(recording);
  g_autoptr(GBytes) lines = file_map(report);
  g_auto(GStrv) files = agent_read_report(span_of_bytes(lines), recording->lacks);
  recording->has_mlir = files[0];
  return recording;
}
