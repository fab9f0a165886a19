// The agent: a library that is preloaded into a program with another MLIR. It has no MLIR header,
// and calls that program's own functions. docs/architecture.md has the design.
#ifndef MLIRSH_AGENT_AGENT_H
#define MLIRSH_AGENT_AGENT_H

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
/// Does nothing if the program lacks the function, or it is hooked already.
void hook(SymbolKey key, void *replacement);
/// Writes what TEXT_PLACE asks for.
int place_of(const void *address, char *text, size_t size);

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
/// The same, and a third hash of only the uses and of what `name` gives for each op.
void ir_fingerprint_shape(Op *op, uint64_t hashes[3], uint64_t (*name)(Op *));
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
uint64_t blobs_count_changes(void);
/// These are for the resources that are made from now on, and for all so far.
void blobs_follow(void);
void blobs_forget(void);
/// That of the resource that was made last.
size_t blobs_last_size(void);

// ---- passes.c

bool passes_build(Text pipeline);
bool passes_run(Text pipeline, uint32_t flags);
void passes_list_dialects(void);
/// Runs one pass, with an event before and after.
bool passes_run_one(void *pass, Op *op, void *analyses, bool verifies, unsigned generation);
bool pass_is_adaptor(void *pass);
Text pass_name(void *pass);
/// It changes when a program that this one started has ended.
long faults_of_children(void);

// ---- record.c

/// False if this process is not to be recorded.
bool record_is_wanted(void);
void record_start(void);
void record_note_problem(const char *problem);
/// Call it when a file is opened.
void record_note_file(void);

// ---- checkpoint.c

/// In a replay, a descriptor that leads nowhere; otherwise 0.
extern int nowhere;

/// Leaves a fork that can change no file, and that lasts as long as the shell's `lifeline`. Gives
/// its pid and the name of its socket; or -1. It returns 0 in each fork of that one.
int checkpoint_leave(const char *lifeline, char *name);

// ---- rewrites.c

void rewrites_start(void);
void rewrites_list_legality(void);

// ---- start.c

/// Has LLVM parse the words, each ended by a NUL, after the program's name.
void flags_parse(Text words);

#endif
