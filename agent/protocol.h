// What mlirsh, its usher and the agent say to each other. Addresses are those of the agent's
// process. It needs only libc.
#ifndef MLIRSH_AGENT_PROTOCOL_H
#define MLIRSH_AGENT_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>

enum { AGENT_VERSION = 3 };

// ---- The agent greets the usher with a line "BIAS PATH" for each file of its program, and gets an
// AgentTable. If that has MLIR, the door comes with it. While it records, it greets again for files
// that are loaded later, and then the lines of the earlier ones start with a "=".

/// The environment variable with the name of the usher's abstract socket.
#define AGENT_VARIABLE "MLIRSH_AGENT"

typedef enum {
  GROUP_BASE,
  GROUP_LINES,
  GROUP_TAGS,
  GROUP_REWRITES,
  GROUP_IF_USED,
  GROUP_SPARE,
  GROUP_TO_ATTACH, ///< These two count as the base for that purpose, and otherwise as spare.
  GROUP_TO_RECORD
} SymbolGroup;

typedef enum {
#define CALLED(key, ...) SYMBOL_##key,
#define HOOKED(key, ...) SYMBOL_##key,
#include "agent/symbols.def"
  SYMBOL_COUNT
} SymbolKey;

/// The bytes of the jump that is put at the start of a hooked function.
enum { JUMP_BYTES = 5 };

typedef struct {
  uint64_t address; ///< 0 if it cannot be used.
  uint8_t code[88]; ///< For a hooked one: does what its first bytes do, and goes on from there.
} AgentSymbol;

typedef struct {
  int32_t version;
  bool has_mlir;
  AgentSymbol symbols[SYMBOL_COUNT];
} AgentTable;

// ---- A request is followed by `length` bytes, and is answered by messages up to a SAY_DONE.

typedef enum {
  ASK_FORK,        ///< With the FORK_FDS. Both sides answer, with the pid of the fork.
  ASK_LOAD,        ///< With a file; its name and more flags follow, each ended by a NUL.
  ASK_PASSES,      ///< The passes that are registered go to the log, as --help has them.
  ASK_BUILD,       ///< A pipeline follows. What is wrong with it goes to the log.
  ASK_RUN,         ///< A pipeline follows. The events of the run come before the answer.
  ASK_REPLAY,      ///< The same for "FROM TO": go on to the moment TO, with events from FROM on.
  ASK_RESUME,      ///< After an event that waits. It has no answer.
  ASK_VERIFY,      ///< The errors go to the log.
  ASK_PRINT,       ///< With a file; flags of the tool follow. Ask it only of a fork that then ends.
  ASK_BYTECODE,    ///< With a file; the name of its producer follows.
  ASK_COPY,        ///< With a file, to which it adds the bytes of each AgentBytes that follows.
  ASK_FINGERPRINT, ///< Of the op `subject`, or of the whole IR if that is 0.
  ASK_OPS,         ///< A SAY_OP for each op there, in preorder; with OPS_TYPES also SAY_TYPEs.
  ASK_TEXTS,       ///< Addresses of the TextKind `subject` follow. Each gets a SAY_TEXT.
  ASK_DIALECTS,    ///< A SAY_TEXT for each that is loaded.
  ASK_RELOCATE,    ///< `flags` Relocations follow, and a file's name. A SAY_OP for each.
  ASK_LEGALITY,    ///< At the start of a conversion: a SAY_OP with a Legality for each of its ops.
  ASK_LAYOUT, ///< Whether the IR lies in memory as the agent assumes; the last resource's size.
} AgentAsk;

enum { FORK_SOCKET, FORK_LIFELINE, FORK_LOG, FORK_FDS };
enum { OPS_TYPES = 1 };
enum {
  RUN_VERIFIES = 1 << 0,
  RUN_NO_PASS = 1 << 1, ///< It only loads the dialects, with a SAY_DIALECT for each.
  WATCH_FILES = 1 << 2,
  WATCH_PASSES = 1 << 3, ///< Their events have an op, and wait.
  WATCH_REWRITES = 1 << 4,
  WATCH_REFUSALS = 1 << 5,
  RUN_THREADS = 1 << 6, ///< Not with those that wait.
};
enum {
  RESUME_IN_BULK = 1 << 0, ///< Events that change nothing need not wait.
  RESUME_ENDING = 1 << 1,  ///< Every op is legal from now on.
};
enum {
  PRINT_LINES = 1 << 0,
  PRINT_BY_ADDRESS = 1 << 1,
  PRINT_BY_CONTENT = 1 << 2,
  PRINT_BLOBS = 1 << 3
};

/// Stands for the options of a pass whose program cannot list them.
#define ANY_OPTION "OPTION"

typedef enum {
  TEXT_NAME,
  TEXT_TYPE,
  TEXT_ATTRIBUTE,
  TEXT_PLACE, ///< "OFFSET PATH" of the file that holds the address; empty if none does.
} TextKind;

typedef enum { OP_LEGAL, OP_ILLEGAL, OP_UNDECIDED } Legality;

typedef struct {
  uint64_t address, length;
} AgentBytes;

typedef struct {
  uint64_t op, line;
} Relocation;

typedef struct {
  uint32_t kind, flags;
  uint64_t subject; ///< For ASK_PRINT: a longer resource is cut to this many bytes, unless it is 0.
  uint64_t length;
} AgentRequest;

// ---- A message is followed by `length` bytes of text. The comments say what `flag` and `words`
// are.

typedef enum {
  SAY_DONE,  ///< Whether it went well; two words of answer, and the page faults of the process.
  SAY_DEATH, ///< Whether the stack overflowed; the status, as waitpid gives it.
  SAY_FRAME, ///< Before a death, from the innermost. The text is as for TEXT_PLACE.
  SAY_TEXT,
  SAY_OP,   ///< The first word is its Legality, or in a print its line.
  SAY_TYPE, ///< Its address. It may be repeated.
  SAY_BLOB, ///< With PRINT_BLOBS, for one that is cut: its address and length. The text is its
            ///< name.
  SAY_DIALECT,
  SAY_OPENED,       ///< The text is a path, or empty if a program was started.
  SAY_PASS_BEGIN,   ///< The pass. The text is its name.
  SAY_PASS_END,     ///< The same; whether it failed.
  SAY_DRIVER_BEGIN, ///< Whether it is a conversion.
  SAY_DRIVER_END,
  SAY_CHECKED_DEAD, ///< Whether it is.
  SAY_SIMPLIFY_BEGIN,
  SAY_SIMPLIFY_END, ///< Whether that changed anything.
  SAY_TRANSFORM_BEGIN,
  SAY_TRANSFORM_END,
  /// Whether it is part of a conversion; its virtual table, the name of its root and its function,
  /// any of which may mean nothing. The text is its debug name.
  SAY_PATTERN_BEGIN,
  SAY_PATTERN_END, ///< Whether it applied.
  SAY_REFUSED,
  SAY_CREATED,
  SAY_ERASED,
  SAY_MODIFIED,
  SAY_FOLDED, ///< Whether in place.
} AgentSay;

typedef struct {
  uint64_t address, name, location;
  uint64_t detail; ///< In an event, the nearest symbol's name. Otherwise its first operand's type.
  uint32_t depth;
  bool has_regions, has_body, is_in_block, is_symbol;
} AgentOp;

typedef struct {
  uint8_t kind;
  bool flag;
  bool waits; ///< The agent takes requests until it gets an ASK_RESUME.
  uint32_t length;
  uint64_t words[3];
  uint64_t nanoseconds; ///< For passes and patterns: the time, less that spent waiting.
  AgentOp op;
} AgentMessage;

// ---- A program that is recorded appends Notes to a file, each followed by `length` bytes of texts
// that end in NULs. A run is one call of a pass manager from outside any pass. Its moments count
// from 1; the start and the end of each pass is one, and so is each gap.

/// "PID NOTES INODE LIFELINE REPORT": the shell, and its descriptors. The inode is that of NOTES.
#define RECORDING_VARIABLE "MLIRSH_RECORDING"

typedef enum {
  NOTE_MODULE, ///< A gap, after which the passes work on another module. Texts as for NOTE_END.
  NOTE_GAP,    ///< The pass that is under way has changed the IR, and now runs others. The same.
  NOTE_BEGIN,  ///< The pass; the ops from the top down to its op; the nearest symbol's name.
  NOTE_END,    ///< An op's name and a number, for each op whose count has changed since the last.
  /// A fork waits at this moment, behind an abstract socket of that name. It takes an ASK_FORK on
  /// each connection, and ends at any other request.
  NOTE_CHECKPOINT,
  NOTE_PROBLEM, ///< Why passes were not recorded.
  /// It comes before a run, and the agent keeps writing over its text. It names the pattern that is
  /// being tried, or the one that has reported an error in the run's last pass.
  NOTE_PATTERN,
} NoteKind;

typedef struct {
  uint32_t kind, length;
  int32_t thread;       ///< Its notes are in order.
  int32_t pid;          ///< Of a checkpoint.
  uint32_t moment, ops; ///< The ops are those in the op of the pass.
  bool changed, relocated, failed;
  bool is_partial; ///< Some writable resources were not compared.
  bool ends_idly;  ///< A pass has changed nothing since the last step.
  bool is_spare;   ///< A replay from the checkpoint before could get here too.
  uint64_t trail; ///< A hash of the run so far that no address goes into. A replay answers with it.
  uint64_t nanoseconds;
} Note;

#endif
