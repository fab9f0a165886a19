// The agent: a library that is preloaded into a program with another MLIR. It has no MLIR header,
// and calls that program's own functions. docs/architecture.md has the design.
#ifndef MLIRSH_AGENT_AGENT_H
#define MLIRSH_AGENT_AGENT_H

#include <pthread.h>
#include <stddef.h>
#include <stdio.h>

#include "agent/protocol.h"

#define EXPORTED __attribute__((visibility("default")))

typedef uintptr_t Word;
typedef struct Op Op;

/// As llvm::StringRef.
typedef struct {
  const char *data;
  size_t length;
} Text;

/// As llvm::function_ref.
typedef struct {
  void *call;
  void *data;
} Callback;

/// Room for any object of MLIR's that the agent makes.
typedef struct {
  Word words[128];
} Storage;

// ---- hooks.c

/// By SymbolKey. That of a hooked function leads past its hook.
extern void *functions[SYMBOL_COUNT];
#define CALL(result, key, ...) ((result (*)(__VA_ARGS__))functions[SYMBOL_##key])

bool hooks_adopt(const AgentTable *table);
/// Does nothing if the program lacks the function. It takes the place of an earlier hook.
void hook(SymbolKey key, void *replacement);
/// Writes what TEXT_PLACE asks for.
int place_of(const void *address, char *text, size_t size);

// ---- table.c

typedef struct {
  Word key;
  uint32_t value, round;
} Slot;

/// A map that is emptied by raising its round.
typedef struct {
  Slot *slots;
  uint32_t size, count, round;
} Table;

void table_grow(Table *table);

static inline void table_empty(Table *table) {
  table->count = 0;
  table->round++;
}

static inline Slot *table_find(const Table *table, Word key) {
  size_t at = key * 0x9e3779b97f4a7c15 >> 32;
  while (table->slots[at &= table->size - 1].round == table->round && table->slots[at].key != key)
    at++;
  return &table->slots[at];
}

/// The value of a key. That of a new one is UINT32_MAX.
static inline uint32_t *table_at(Table *table, Word key) {
  if (2 * table->count >= table->size)
    table_grow(table);
  Slot *slot = table_find(table, key);
  if (slot->round != table->round) {
    *slot = (Slot){key, UINT32_MAX, table->round};
    table->count++;
  }
  return &slot->value;
}

// ---- serve.c

/// The flags of the ASK_RUN that is under way, and of the last ASK_RESUME.
extern uint32_t watch, resumption;

/// Forks a process for each request at the door. It returns only in those, with the ASK_LOAD.
char *serve_door(int door, AgentRequest *request, int *file);
/// The same for each connection. It ends when the other end of `lifeline` closes.
void serve_listener(int listener, int lifeline);
/// Answers the last ASK_REPLAY, and takes requests about this op until it gives the next.
char *serve_moment(Op *op, bool ok, uint64_t trail, AgentRequest *request);
/// Answers the ASK_LOAD, and takes requests about this op from then on.
_Noreturn void serve_op(Op *op);

/// Lets a thread report that its stack overflowed.
void watch_this_thread(void);

/// Messages are sent when one waits, or at `flush`.
void say(AgentMessage message, Text text);
void flush(void);
/// The time, less that which was spent waiting for mlirsh.
uint64_t nanoseconds(void);

// ---- ir.c

extern Op *root;

/// The start of mlir::Operation.
struct Op {
  Op *previous, *next;
  struct Block *block;
  void *location;
  unsigned order, result_count, successor_count;
  unsigned region_count : 23, has_operands : 1, property_words : 8;
  void *name, *attributes;
};

/// Calls `visit` for an op and then, if that gives true, for the ops in it.
void ir_walk(Op *op, unsigned depth, bool (*visit)(Op *, unsigned depth));
/// For an event.
AgentOp ir_describe(Op *op);
void ir_list(Op *op, bool with_types);
void ir_fingerprint(Op *op, uint64_t hashes[2]);
/// `kind` is the same for ops with the same name, attributes and result types.
typedef uint64_t OpHasher(Op *op, uint64_t kind);
/// The same, and a third hash of only the uses and of what `hash` gives for each op.
void ir_fingerprint_shape(Op *op, uint64_t hashes[3], OpHasher *hash);
void *ir_result_type(Op *op, unsigned index);
/// An empty block that is in no region.
void *ir_new_block(void);
/// Null unless the block has exactly one.
Op *ir_take_only_op(void *block);
Op *ir_parent(const Op *op);
Op *ir_top(Op *op);
bool ir_layout_holds(void);
void *ir_context(void);

// ---- print.c

void print_start(void);
/// An llvm::raw_ostream that writes to `file`, until the next call.
void *stream_to(FILE *file);
/// Says a SAY_TEXT of what `print` writes of an object.
void say_printed(SymbolKey print, const void *object);
/// These set errno if they fail.
bool print_ir(const AgentRequest *request, Text words, FILE *out);
bool print_bytecode(Text producer, FILE *out);
/// It changes when a resource gets other bytes.
uint64_t blobs_fingerprint(void);
/// How often one has got other bytes than those that it was first seen with.
/// This is quick, and sets `is_partial` if that meant leaving writable bytes unread.
uint64_t blobs_count_changes(bool *is_partial);
/// It is for the resources that are made from now on.
void blobs_follow(void);
/// Frees a context, and forgets its resources.
void blobs_free_context(void *context);
/// While this is on, a new resource takes the place of the one of its name.
void blobs_keep_names(bool keeps);
/// That of the resource that was made last.
size_t blobs_last_size(void);

// ---- passes.c

bool passes_build(Text pipeline);
bool passes_run(Text pipeline, uint32_t flags);
/// Has a pass manager load the dialects of its passes, and run none.
void passes_load_dialects(void *manager);
void passes_list_dialects(void);
/// Runs one pass, with an event before and after.
bool passes_run_one(void *pass, Op *op, void *analyses, bool verifies, unsigned generation);
bool pass_is_adaptor(void *pass);
Text pass_name(void *pass);
/// It changes when a program that this one started has ended.
long faults_of_children(void);

// ---- describe.c

/// The agent has one stream and one list of resources, and a fork must not find them in use.
extern pthread_mutex_t print_lock;

void print_into(FILE *out, SymbolKey print, const void *object);
/// False if the action crashes.
bool dare(void (*action)(void *), void *argument);
/// Writes the pass, the nest of the op and its symbol, each ended by a NUL, from the start of
/// `out`.
void describe_step(void *pass, Op *op, FILE *out);

// ---- measure.c

enum { MOST_NAMES = 1024 };

/// What an op holds.
typedef struct {
  uint64_t hashes[3];
  bool is_partial;
  uint32_t counts[MOST_NAMES]; // By the number of the name.
} Measure;

/// Call it before and after each run of a pass manager, which may have a context of its own.
void measure_forget_context(void);
void measure(Op *op, Measure *into);
/// Writes each name whose count changed, and by how much. Gives the number of ops after.
uint32_t measure_write_changes(const Measure *before, const Measure *after, FILE *out);

// ---- record.c

/// False if this process is not to be recorded.
bool record_is_wanted(void);
void record_start(void);
void record_note_problem(const char *problem);
/// Call it when a file is opened.
void record_note_file(void);
/// The pass manager of the run that is under way.
void *record_manager_now(void);

// ---- suspect.c

enum { SUSPECT_BYTES = 200 };

void suspect_start(void);
/// Keeps the name of this thread's pattern in the NOTE_PATTERN that it has just written.
void suspect_begin(int notes);
void suspect_end(void);
/// Call it when a pass begins.
void suspect_nobody(void);
/// Gives the name that it replaces.
Text suspect_pattern(Text name);

// ---- live.c

/// In a replay at its first moment: makes the text in a file the IR, on which passes can be run.
bool live_load(int file, Text name);
void live_list_passes(void);

// ---- checkpoint.c

/// In a replay, a descriptor that leads nowhere; otherwise 0.
extern int nowhere;

/// Leaves a fork that can change no file, and that lasts as long as the shell's `lifeline`. Gives
/// its pid and the name of its socket; or -1. It returns 0 in each fork of that one.
int checkpoint_leave(const char *lifeline, char *name);

// ---- rewrites.c

void rewrites_start(void);
/// Only to name the pattern that is being tried.
void rewrites_follow_patterns(void);
void rewrites_list_legality(void);

// ---- start.c

/// Has LLVM parse the words, each ended by a NUL, after the program's name.
void flags_parse(Text words);

#endif
