// Noting each pass that a program runs. A replay goes through the same code, and stops at a moment.
#define XXH_INLINE_ALL
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <xxhash.h>

#include "agent/agent.h"
#include "agent/wire.h"

enum { CHECKPOINT_NANOSECONDS = 200000000 };

/// A pass, an adaptor or a pass manager that is running.
typedef struct Frame {
  struct Frame *outer;
  bool is_pass;
  Op *op;
  Op *measured; // For a pass, its op. Otherwise that of the last pass in it, or null.
  Measure measure;
} Frame;

/// What a thread keeps.
typedef struct {
  Frame *frame;
  int notes;
  FILE *texts; // Of the next note.
  char *text;
  size_t text_length;
  Op *top;
  uint32_t moment;
  uint64_t trail, overhead, last_checkpoint;
  long faults;
  bool has_opened;
  void *manager;
} Recorder;

static _Thread_local Recorder *self;
static char notes_path[64], lifeline_path[64];
static ino_t notes_inode;
static int runs_under_way;
/// The last ASK_REPLAY.
static struct {
  uint32_t from, to, flags;
  bool is_watched;
} goal;

bool record_is_wanted(void) {
  long words[4] = {0};
  char *rest = getenv(RECORDING_VARIABLE);
  for (int i = 0; rest && i < 4; i++)
    words[i] = strtol(rest, &rest, 10);
  snprintf(notes_path, sizeof notes_path, "/proc/%ld/fd/%ld", words[0], words[1]);
  snprintf(lifeline_path, sizeof lifeline_path, "/proc/%ld/fd/%ld", words[0], words[3]);
  notes_inode = words[2];
  return rest;
}

// ---- Notes

/// A process that outlasts the recording may find another file under that number.
static int open_notes(void) {
  struct stat status;
  bool is_there = stat(notes_path, &status) == 0 && status.st_ino == notes_inode;
  return is_there ? open(notes_path, O_RDWR | O_APPEND | O_CLOEXEC) : -1;
}

static bool write_note(int file, Note note, Text texts) {
  note.thread = gettid();
  note.length = texts.length;
  return writev(file, (struct iovec[]){{&note, sizeof note}, {(void *)texts.data, texts.length}},
                2) > 0;
}

void record_note_problem(const char *problem) {
  int file = open_notes();
  write_note(file, (Note){NOTE_PROBLEM}, (Text){problem, strlen(problem) + 1});
  close(file);
}

void record_note_file(void) {
  if (self)
    self->has_opened = true;
}

static void send_note(Note note) {
  note.moment = self->moment;
  note.trail = self->trail;
  fflush(self->texts);
  if (!nowhere)
    write_note(self->notes, note, (Text){self->text, self->text_length});
  fseek(self->texts, 0, SEEK_SET);
}

// ---- Moments

static void pause_replay(bool ok) {
  watch = 0;
  AgentRequest request;
  char *moments = serve_moment(self->top, ok, self->trail, &request), *rest = NULL;
  if (request.kind != ASK_REPLAY)
    _exit(0);
  goal.from = strtoul(moments, &rest, 10);
  goal.to = strtoul(rest, NULL, 10);
  goal.flags = request.flags;
  goal.is_watched = false;
  free(moments);
  if (goal.flags & WATCH_REWRITES)
    rewrites_start();
}

/// A replay cannot write or start a program, and a file may have changed by then. So there is a
/// checkpoint after each pass that has used one.
static void consider_checkpoint(void) {
  bool is_needed = self->moment == 1 || self->has_opened || faults_of_children() != self->faults;
  if (!is_needed && nanoseconds() - self->last_checkpoint < CHECKPOINT_NANOSECONDS)
    return;
  char name[WIRE_NAME_BYTES] = "";
  pthread_mutex_lock(&print_lock);
  int pid = checkpoint_leave(lifeline_path, name);
  pthread_mutex_unlock(&print_lock);
  goal.to = self->moment;
  fwrite(name, 1, strlen(name) + 1, self->texts);
  send_note((Note){NOTE_CHECKPOINT, .pid = pid, .is_spare = !is_needed});
  self->has_opened = false;
  self->faults = faults_of_children();
  self->last_checkpoint = nanoseconds();
}

/// The moment after a step, which took `op` from one measure to another.
static void end_step(Note note, Op *op, const Measure *before, const Measure *after) {
  note.ops = measure_write_changes(before, after, self->texts);
  self->top = ir_top(op);
  self->trail =
      XXH3_64bits_withSeed(&after->hashes[2], sizeof(uint64_t), self->trail + note.failed);
  self->moment++;
  send_note(note);
  if (!nowhere)
    consider_checkpoint();
  if (nowhere && self->moment >= goal.to)
    pause_replay(!note.failed);
}

static Note compare(NoteKind kind, const Measure *before, const Measure *after) {
  return (Note){kind, .changed = before->hashes[0] != after->hashes[0],
                .relocated = before->hashes[1] != after->hashes[1],
                .is_partial = after->is_partial};
}

/// Whatever has happened since the last step, and is not this frame's doing, gets a step of its
/// own.
static void enter(Frame *frame) {
  Frame *outer = frame->outer = self->frame;
  self->frame = frame;
  if (outer && outer->is_pass) {
    measure(outer->op, &frame->measure);
    Note note = compare(NOTE_GAP, &outer->measure, &frame->measure);
    if (note.changed || note.relocated)
      end_step(note, outer->op, &outer->measure, &frame->measure);
    outer->measure = frame->measure;
  }
  if (ir_top(frame->op) != self->top) {
    static const Measure NOTHING;
    measure(ir_top(frame->op), &frame->measure);
    end_step((Note){NOTE_MODULE}, frame->op, &NOTHING, &frame->measure);
  }
}

static void leave(const Frame *frame) {
  Frame *outer = self->frame = frame->outer;
  if (!outer)
    return;
  if (frame->is_pass && (!outer->is_pass || outer->op == frame->op))
    outer->measure = frame->measure;
  else if (outer->is_pass)
    measure(outer->op, &outer->measure);
  if (!outer->is_pass)
    outer->measured = frame->is_pass ? frame->op : NULL;
}

// ---- Hooks

static bool record_pass(void *pass, Op *op, void *analyses, bool verifies, unsigned generation) {
  bool (*run)(void *, Op *, void *, bool, unsigned) = functions[SYMBOL_RUN_PASS];
  if (!self || !self->frame) {
    static bool is_said;
    if (runs_under_way && !__atomic_exchange_n(&is_said, true, __ATOMIC_RELAXED))
      record_note_problem("it runs passes on threads that mlirsh cannot turn off");
    return run(pass, op, analyses, verifies, generation);
  }
  uint64_t entered = nanoseconds();
  Frame frame = {.is_pass = !pass_is_adaptor(pass), .op = op};
  enter(&frame);
  if (frame.is_pass) {
    frame.measured = op;
    if (frame.outer->measured == op)
      frame.measure = frame.outer->measure;
    else
      measure(op, &frame.measure);
    if (!nowhere)
      describe_step(pass, op, self->texts);
    suspect_nobody();
    self->moment++;
    send_note((Note){NOTE_BEGIN});
    goal.is_watched |= nowhere && self->moment == goal.from;
    watch = goal.is_watched ? goal.flags : 0;
  }
  Measure before = {{frame.measure.hashes[0], frame.measure.hashes[1]}};
  self->overhead += nanoseconds() - entered;
  uint64_t started = nanoseconds() - self->overhead;
  bool ok = (goal.is_watched ? passes_run_one : run)(pass, op, analyses, verifies, generation);
  uint64_t ended = nanoseconds();
  if (frame.is_pass) {
    Measure after;
    measure(op, &after);
    Note note = compare(NOTE_END, &before, &after);
    note.failed = !ok;
    note.ends_idly = ir_top(op) == self->top &&
                     memcmp(frame.measure.hashes, after.hashes, sizeof after.hashes) == 0;
    note.nanoseconds = ended - self->overhead - started;
    end_step(note, op, &frame.measure, &after);
    frame.measure = after;
  }
  leave(&frame);
  self->overhead += nanoseconds() - ended;
  return ok;
}

/// It is tried once, and in a fork, since the program must not crash if it fails.
static bool can_read(Op *op) {
  static bool *holds;
  pthread_mutex_lock(&print_lock);
  if (!holds) {
    holds = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = fork();
    if (pid == 0) {
      signal(SIGSEGV, _exit);
      root = op;
      *holds = ir_layout_holds();
      _exit(0);
    }
    waitpid(pid, NULL, 0);
    if (!*holds)
      record_note_problem("its MLIR lays out ops in a way that mlirsh does not know");
  }
  pthread_mutex_unlock(&print_lock);
  return *holds;
}

static bool begin_run(Op *op) {
  int notes = can_read(op) ? open_notes() : -1;
  if (notes < 0)
    return false;
  if (!self) {
    self = calloc(1, sizeof *self);
    self->texts = open_memstream(&self->text, &self->text_length);
  }
  self->notes = notes;
  self->top = NULL;
  self->trail = self->moment = 0;
  if (write_note(notes, (Note){NOTE_PATTERN}, (Text){(char[SUSPECT_BYTES]){0}, SUSPECT_BYTES}))
    suspect_begin(notes);
  __atomic_add_fetch(&runs_under_way, 1, __ATOMIC_RELAXED);
  return true;
}

static void end_run(void) {
  if (nowhere) { // It has missed its moment. The rest of the program must never run again.
    self->trail = 0;
    pause_replay(false);
    _exit(0);
  }
  suspect_end();
  close(self->notes);
  __atomic_sub_fetch(&runs_under_way, 1, __ATOMIC_RELAXED);
}

static bool record_manager(void *manager, Op *op) {
  if (self && self->frame && (void *)self->frame < __builtin_frame_address(0)) {
    self->frame = NULL; // An exception has left that run.
    end_run();
  }
  bool is_outermost = !self || !self->frame;
  if (is_outermost && !begin_run(op))
    return CALL(bool, RUN_MANAGER, void *, Op *)(manager, op);
  measure_forget_context();
  self->manager = manager;
  Frame frame = {.op = op};
  enter(&frame);
  bool ok = CALL(bool, RUN_MANAGER, void *, Op *)(manager, op);
  leave(&frame);
  measure_forget_context();
  if (is_outermost)
    end_run();
  return ok;
}

/// The context keeps its locks and its pool, which the program's other threads may need.
static bool has_threads(void *context) {
  return !(self && self->frame) && CALL(bool, HAS_THREADS, void *)(context);
}

void *record_manager_now(void) {
  return self->manager;
}

static void free_context(void *context) {
  pthread_mutex_lock(&print_lock);
  blobs_free_context(context);
  pthread_mutex_unlock(&print_lock);
}

void record_start(void) {
  if (functions[SYMBOL_FREE_CONTEXT])
    blobs_follow();
  hook(SYMBOL_FREE_CONTEXT, free_context);
  hook(SYMBOL_RUN_MANAGER, record_manager);
  hook(SYMBOL_RUN_PASS, record_pass);
  hook(SYMBOL_HAS_THREADS, has_threads);
  suspect_start();
}
