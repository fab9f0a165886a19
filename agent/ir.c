// Reading IR where it lies. MLIR does this in inline functions, so there are none to call.
// `ir_layout_holds` tests each assumption.
#include <stdlib.h>
#include <string.h>

#include "agent/agent.h"

enum { INLINE_RESULTS = 6, ARGUMENT_KIND = 7, KIND_MASK = 7, IGNORE_LOCATIONS = 1 };

typedef struct Node {
  struct Node *previous, *next;
} Node;

typedef struct {
  void *first_use;
  Word type_and_kind;
  struct Block *owner; // These are those of a block's argument.
  int64_t index;
  void *location;
} Value;

/// Of a value or of a successor.
typedef struct {
  void *next, *back;
  Op *owner;
  void *used;
} Use;

typedef struct {
  unsigned capacity, count;
  Use *at;
} Operands;

typedef struct {
  Node blocks;
  Op *owner;
} Region;

typedef struct Block {
  void *first_use;
  Node siblings;
  Word region_and_flags;
  Word rest[];
} Block;

typedef struct {
  Node ops;
  Value **arguments, **end_of_arguments;
} Contents;

Op *root;

/// Newer MLIRs number their blocks, which adds a word to each block and region.
static int added_words = -1;

static Contents *contents_of(Block *block) {
  if (added_words < 0) {
    // The second word is the first op in an older MLIR, and the last in a newer one.
    // A build with assertions has a flag in that pointer.
    const Node *op = (Node *)(block->rest[1] & ~(Word)KIND_MASK);
    added_words = op->next == (Node *)&block->rest[1];
  }
  return (Contents *)(block->rest + added_words);
}

static Operands operands_of(const Op *op) {
  return op->has_operands ? *(const Operands *)(op + 1) : (Operands){0};
}

static Use *successors_of(Op *op) {
  return (Use *)((Word *)((Operands *)(op + 1) + op->has_operands) + op->property_words);
}

static Region *region_of(Op *op, size_t index) {
  return (Region *)((char *)(successors_of(op) + op->successor_count) +
                    index * (sizeof(Region) + (added_words > 0) * sizeof(Word)));
}

static Value *result_of(Op *op, size_t index) {
  size_t further = index < INLINE_RESULTS ? 0 : index + 1 - INLINE_RESULTS;
  return (Value *)((Word *)op - 2 * (index + 1) - further);
}

static Word type_of(const Value *value) {
  return value ? value->type_and_kind & ~(Word)KIND_MASK : 0;
}

static Block *block_at(Node *node) {
  return (Block *)((char *)node - offsetof(Block, siblings));
}

static Region *region_around(const Block *block) {
  return (Region *)(block->region_and_flags & ~(Word)KIND_MASK);
}

Op *ir_parent(const Op *op) {
  return op->block && region_around(op->block) ? region_around(op->block)->owner : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define EACH_NODE(node, list) for (Node *node = (list)->next; node != (list); node = node->next)
#define EACH_BLOCK_NODE(node, op)                                                                  \
  for (unsigned region = 0; region < (op)->region_count; region++)                                 \
  EACH_NODE(node, &region_of(op, region)->blocks)
#define EACH_ARGUMENT(argument, node)                                                              \
  for (Value **argument = contents_of(block_at(node))->arguments;                                  \
       argument < contents_of(block_at(node))->end_of_arguments; argument++)
// NOLINTEND(bugprone-macro-parentheses)

void ir_walk(Op *op, unsigned depth, bool (*visit)(Op *, unsigned)) {
  if (!visit(op, depth))
    return;
  EACH_BLOCK_NODE(node, op)
  EACH_NODE(child, &contents_of(block_at(node))->ops)
  ir_walk((Op *)child, depth + 1, visit);
}

Op *ir_top(Op *op) {
  while (ir_parent(op))
    op = ir_parent(op);
  return op;
}

void *ir_context(void) {
  return CALL(void *, CONTEXT_OF, void *)(&root->location);
}

void *ir_result_type(Op *op, unsigned index) {
  return (void *)type_of(result_of(op, index));
}

void *ir_new_block(void) {
  Block *model = block_at(region_of(root, 0)->blocks.next);
  void *block = calloc(1, sizeof(Storage));
  Word flags = (Word)contents_of(model)->ops.previous & KIND_MASK;
  Node *ops = &contents_of(block)->ops;
  *ops = (Node){(Node *)((Word)ops | flags), ops};
  return block;
}

Op *ir_take_only_op(void *block) {
  Node *ops = &contents_of(block)->ops;
  if (ops->next == ops || ops->next->next != ops)
    return NULL;
  Op *op = (Op *)ops->next;
  op->previous = op->next = NULL;
  op->block = NULL;
  return op;
}

// ---- Describing

static AgentOp outline_of(Op *op) {
  AgentOp outline = {(Word)op, (Word)op->name, (Word)op->location, .has_regions = op->region_count,
                     .is_in_block = op->block};
  EACH_BLOCK_NODE(node, op) {
    outline.has_body = true;
    break;
  }
  return outline;
}

static void *symbol_of(Op *op) {
  static const Text NAME = {"sym_name", sizeof "sym_name" - 1};
  typedef struct {
    void *attribute;
    bool is_inherent;
  } Found;
  Found found =
      op->property_words ? CALL(Found, INHERENT_ATTRIBUTE, Op *, Text)(op, NAME) : (Found){0};
  return found.is_inherent ? found.attribute
                           : CALL(void *, LOOK_UP_ATTRIBUTE, void *, Text)(&op->attributes, NAME);
}

AgentOp ir_describe(Op *op) {
  AgentOp described = outline_of(op);
  for (Op *around = op; around && !described.detail; around = ir_parent(around)) {
    described.detail = (Word)symbol_of(around);
    described.is_symbol = described.detail && around == op;
  }
  return described;
}

static bool say_op(Op *op, unsigned depth) {
  AgentMessage message = {SAY_OP, .op = outline_of(op)};
  message.op.depth = depth;
  message.op.detail = operands_of(op).count ? type_of(operands_of(op).at->used) : 0;
  say(message, (Text){0});
  return true;
}

static Word said_types[1021];

static void say_type(const Value *value) {
  Word type = type_of(value), *said = &said_types[type % (sizeof said_types / sizeof(Word))];
  if (*said != type)
    say((AgentMessage){SAY_TYPE, .words = { *said = type}}, (Text){0});
}

static bool say_op_and_types(Op *op, unsigned depth) {
  for (unsigned i = 0; i < op->result_count; i++)
    say_type(result_of(op, i));
  EACH_BLOCK_NODE(node, op)
  EACH_ARGUMENT(argument, node)
  say_type(*argument);
  return say_op(op, depth);
}

void ir_list(Op *op, bool with_types) {
  memset(said_types, 0, sizeof said_types);
  ir_walk(op, 0, with_types ? say_op_and_types : say_op);
}

// ---- Fingerprints. Values and blocks are numbered as they are met, so IR that was rebuilt as it
// was has the same one.

static _Thread_local struct {
  uint64_t structure, locations, shape;
  OpHasher *hash;
  Table numbers;
} print;

static void mix(uint64_t *hash, uint64_t word) {
  *hash = (*hash ^ word) * 0x9e3779b97f4a7c15;
  *hash ^= *hash >> 29;
}

static void mix_number(const void *thing) {
  uint32_t *number = table_at(&print.numbers, (Word)thing);
  if (*number == UINT32_MAX)
    *number = print.numbers.count;
  mix(&print.shape, *number);
}

static void mix_definition(uint64_t *types, const Value *value) {
  mix_number(value);
  mix(types, type_of(value));
}

static Word ignore_value(void) {
  return 0;
}

static bool mix_op(Op *op, unsigned depth) {
  Callback ignore = {ignore_value, NULL};
  mix(&print.locations, (Word)op->location);
  uint64_t own = (Word)op->name;
  mix(&own, op->property_words ? CALL(Word, HASH_OP, Op *, Callback, Callback,
                                      int)(op, ignore, ignore, IGNORE_LOCATIONS)
                               : (Word)op->attributes);
  mix_number(op->block);
  for (unsigned i = 0; i < op->result_count; i++)
    mix_definition(&own, result_of(op, i));
  mix(&print.structure, own + depth);
  mix(&print.shape, print.hash ? print.hash(op, own) : 0);
  for (unsigned i = 0; i < operands_of(op).count; i++)
    mix_number(operands_of(op).at[i].used);
  for (unsigned i = 0; i < op->successor_count; i++)
    mix_number(successors_of(op)[i].used);
  mix(&print.structure, op->region_count);
  EACH_BLOCK_NODE(node, op) {
    mix(&print.structure, region);
    mix_number(block_at(node));
    EACH_ARGUMENT(argument, node) {
      mix_definition(&print.structure, *argument);
      mix(&print.locations, (Word)(*argument)->location);
    }
  }
  return true;
}

void ir_fingerprint_shape(Op *op, uint64_t hashes[3], OpHasher *hash) {
  print.structure = print.locations = print.shape = 0;
  print.hash = hash;
  table_empty(&print.numbers);
  ir_walk(op, 0, mix_op);
  mix(&print.structure, print.shape);
  memcpy(hashes, (uint64_t[]){print.structure, print.locations, print.shape}, 3 * sizeof *hashes);
}

void ir_fingerprint(Op *op, uint64_t hashes[2]) {
  uint64_t all[3];
  ir_fingerprint_shape(op, all, NULL);
  hashes[0] = all[0] + (op == root ? blobs_fingerprint() : 0);
  hashes[1] = all[1];
}

// ---- The probe. Each part must point back at what holds it.

static bool holds;

static bool check_op(Op *op, unsigned depth __attribute__((unused))) {
  for (unsigned i = 0; holds && i < op->result_count; i++)
    holds =
        (result_of(op, i)->type_and_kind & KIND_MASK) == (i < INLINE_RESULTS ? i : INLINE_RESULTS);
  for (unsigned i = 0; holds && i < operands_of(op).count; i++)
    holds = operands_of(op).at[i].owner == op;
  for (unsigned i = 0; holds && i < op->successor_count; i++)
    holds = successors_of(op)[i].owner == op &&
            region_around(successors_of(op)[i].used) == region_around(op->block);
  for (unsigned i = 0; holds && i < op->region_count; i++)
    holds = region_of(op, i)->owner == op;
  if (!holds)
    return false;
  EACH_BLOCK_NODE(node, op) {
    Block *block = block_at(node);
    holds &= region_around(block) == region_of(op, region);
    EACH_ARGUMENT(argument, node)
    holds &= (*argument)->owner == block &&
             ((*argument)->type_and_kind & KIND_MASK) == ARGUMENT_KIND &&
             (*argument)->index == argument - contents_of(block)->arguments;
    EACH_NODE(child, &contents_of(block)->ops)
    holds &= ((Op *)child)->block == block;
  }
  return holds;
}

bool ir_layout_holds(void) {
  holds = true;
  ir_walk(root, 0, check_op);
  return holds;
}
