#include "lib/worker/backend/attached/mirror.h"

#include <mlir-c/BuiltinAttributes.h>

#include "lib/worker/backend/view.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/walk.h"

/// What is known of a uniqued thing. It is never freed, so its address stays its own.
typedef struct {
  const char *text;
  bool is_parsed;
  MlirAttribute parsed; // Null if this MLIR cannot read it.
} Known;

struct Mirror {
  Module *module;
  GHashTable *known[TEXT_PLACE + 1];
  GHashTable *stand_ins; // By address.
  GHashTable *addresses; // The reverse.
  GHashTable *holders;   // By a symbol's name: an op that has it, for the stand-ins in that symbol.
  GArray *relocations;
  GPtrArray *new_locations;
};

Mirror *mirror_new(Module *module) {
  Mirror *mirror = g_new(Mirror, 1);
  *mirror = (Mirror){.module = module,
                     .stand_ins = g_hash_table_new(NULL, NULL),
                     .addresses = g_hash_table_new(NULL, NULL),
                     .holders = g_hash_table_new(NULL, NULL),
                     .relocations = g_array_new(false, false, sizeof(Relocation)),
                     .new_locations = g_ptr_array_new()};
  for (size_t i = 0; i < G_N_ELEMENTS(mirror->known); i++)
    mirror->known[i] = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  return mirror;
}

void mirror_free(Mirror *mirror) {
  for (size_t i = 0; i < G_N_ELEMENTS(mirror->known); i++)
    g_hash_table_unref(mirror->known[i]);
  g_hash_table_unref(mirror->stand_ins);
  g_hash_table_unref(mirror->addresses);
  g_hash_table_unref(mirror->holders);
  g_array_unref(mirror->relocations);
  g_ptr_array_unref(mirror->new_locations);
  g_free(mirror);
}

static Twin *twin_of(const Mirror *mirror) {
  return attached_state(mirror->module)->twin;
}

// ---- Texts

static Known *look_up(const Mirror *mirror, TextKind kind, uint64_t address) {
  return g_hash_table_lookup(mirror->known[kind], GSIZE_TO_POINTER(address));
}

static Known *add_known(const Mirror *mirror, TextKind kind, uint64_t address) {
  Known *known = g_new0(Known, 1);
  g_hash_table_insert(mirror->known[kind], GSIZE_TO_POINTER(address), known);
  return known;
}

/// Adds an address to those that are `wanted`, unless it is known.
static void want(const Mirror *mirror, TextKind kind, uint64_t address, GArray *wanted) {
  if (address && !look_up(mirror, kind, address)) {
    add_known(mirror, kind, address);
    g_array_append_val(wanted, address);
  }
}

/// Takes `wanted`.
static void fetch(const Mirror *mirror, TextKind kind, GArray *wanted) {
  g_autoptr(GArray) addresses = wanted;
  if (!addresses->len)
    return;
  twin_send(twin_of(mirror), (AgentRequest){ASK_TEXTS, .subject = kind},
            (Span){addresses->data, addresses->len * sizeof(uint64_t)}, -1);
  Said said;
  for (guint i = 0; twin_hear(twin_of(mirror), &said); i++)
    look_up(mirror, kind, g_array_index(addresses, uint64_t, i))->text =
        kind == TEXT_NAME ? span_intern(said.text) : span_copy(said.text);
}

static GArray *addresses_new(void) {
  return g_array_new(false, false, sizeof(uint64_t));
}

static Known *know(const Mirror *mirror, TextKind kind, uint64_t address) {
  if (!look_up(mirror, kind, address)) {
    GArray *wanted = addresses_new();
    want(mirror, kind, address, wanted);
    fetch(mirror, kind, wanted);
  }
  return look_up(mirror, kind, address);
}

const char *mirror_text(Mirror *mirror, TextKind kind, uint64_t address) {
  return address ? know(mirror, kind, address)->text : NULL;
}

static MlirAttribute parsed(const Mirror *mirror, TextKind kind, uint64_t address) {
  if (!address)
    return mlirAttributeGetNull();
  Known *known = know(mirror, kind, address);
  if (!known->is_parsed)
    known->parsed = view_parse_attribute(mirror->module, span_of(known->text));
  known->is_parsed = true;
  return known->parsed;
}

static MlirType type_at(const Mirror *mirror, uint64_t address) {
  MlirAttribute type = parsed(mirror, TEXT_TYPE, address);
  return mlirAttributeIsNull(type) ? (MlirType){NULL} : mlirTypeAttrGetValue(type);
}

static MlirLocation location_at(const Mirror *mirror, uint64_t address) {
  MlirAttribute location = parsed(mirror, TEXT_ATTRIBUTE, address);
  return mlirAttributeIsNull(location) ? mlirLocationUnknownGet(mirror->module->context)
                                       : mlirLocationFromAttribute(location);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a declaration.
#define EACH_MESSAGE(message, array)                                                               \
  for (const AgentMessage *message = (const AgentMessage *)(array)->data,                          \
                          *end = (array)->len ? message + (array)->len : message;                  \
       message != end; message++)
// NOLINTEND(bugprone-macro-parentheses)

GArray *mirror_ask(Mirror *mirror, AgentRequest request) {
  GArray *messages = g_array_new(false, false, sizeof(AgentMessage));
  twin_send(twin_of(mirror), request, (Span){0}, -1);
  for (Said said; twin_hear(twin_of(mirror), &said);)
    g_array_append_val(messages, said.message);
  return messages;
}

static void fetch_names(const Mirror *mirror, const GArray *messages) {
  GArray *names = addresses_new();
  EACH_MESSAGE(message, messages)
  want(mirror, TEXT_NAME, message->op.name, names);
  fetch(mirror, TEXT_NAME, names);
}

void mirror_prepare(Mirror *mirror, const GArray *messages) {
  fetch_names(mirror, messages);
  GArray *locations = addresses_new();
  EACH_MESSAGE(message, messages)
  want(mirror, TEXT_ATTRIBUTE, message->op.location, locations);
  fetch(mirror, TEXT_ATTRIBUTE, locations);
}

// ---- Ops

static MlirOperation op_new(const Mirror *mirror, const char *name, bool has_region) {
  MlirOperationState state =
      mlirOperationStateGet(span_of(name), mlirLocationUnknownGet(mirror->module->context));
  if (has_region) {
    MlirRegion region = mlirRegionCreate();
    mlirRegionAppendOwnedBlock(region, mlirBlockCreate(0, NULL, NULL));
    mlirOperationStateAddOwnedRegions(&state, 1, &region);
  }
  return mlirOperationCreate(&state);
}

/// `parent` may be null.
static void move_into(MlirOperation parent, MlirOperation op) {
  if (!mlirBlockIsNull(mlirOperationGetBlock(op)))
    mlirOperationRemoveFromParent(op);
  if (!mlirOperationIsNull(parent))
    mlirBlockAppendOwnedOperation(op_first_block(parent), op);
}

static MlirOperation stand_in_for(const Mirror *mirror, const AgentOp *real) {
  const char *name = know(mirror, TEXT_NAME, real->name)->text;
  MlirOperation op = {g_hash_table_lookup(mirror->stand_ins, GSIZE_TO_POINTER(real->address))};
  if (!op.ptr || strcmp(op_name(op), name) != 0 ||
      !mlirOperationGetNumRegions(op) == real->has_regions) {
    op = op_new(mirror, name, real->has_regions);
    g_hash_table_insert(mirror->stand_ins, GSIZE_TO_POINTER(real->address), op.ptr);
    g_hash_table_insert(mirror->addresses, op.ptr, GSIZE_TO_POINTER(real->address));
  }
  mlirOperationSetLocation(op, location_at(mirror, real->location));
  return op;
}

static void name_symbol(const Mirror *mirror, MlirOperation op, uint64_t name) {
  MlirAttribute symbol = parsed(mirror, TEXT_ATTRIBUTE, name);
  if (mlirAttributeIsNull(symbol))
    mlirOperationRemoveAttributeByName(op, span_of("sym_name"));
  else
    mlirOperationSetAttributeByName(op, span_of("sym_name"), symbol);
}

MlirOperation mirror_op(Mirror *mirror, const AgentOp *real) {
  MlirOperation op = stand_in_for(mirror, real);
  name_symbol(mirror, op, real->is_symbol ? real->detail : 0);
  MlirOperation holder = {g_hash_table_lookup(mirror->holders, GSIZE_TO_POINTER(real->detail))};
  if (!holder.ptr) {
    holder = op_new(mirror, "mlirsh.holder", true);
    name_symbol(mirror, holder, real->detail);
    g_hash_table_insert(mirror->holders, GSIZE_TO_POINTER(real->detail), holder.ptr);
  }
  move_into(real->is_in_block ? holder : (MlirOperation){NULL}, op);
  return op;
}

static uint64_t address_of(const Mirror *mirror, MlirOperation op) {
  return GPOINTER_TO_SIZE(g_hash_table_lookup(mirror->addresses, op.ptr));
}

MlirOperation mirror_reach(Module *module, MlirOperation op) {
  Mirror *mirror = attached_state(module)->mirror;
  if (op.ptr && !mlirOperationGetNumRegions(op))
    return op;
  mirror_flush(mirror);
  g_autoptr(GArray) all =
      mirror_ask(mirror, (AgentRequest){ASK_OPS, .subject = address_of(mirror, op)});
  mirror_prepare(mirror, all);
  g_autoptr(GPtrArray) around = g_ptr_array_new();
  EACH_MESSAGE(message, all) {
    MlirOperation each = stand_in_for(mirror, &message->op);
    g_ptr_array_set_size(around, (int)message->op.depth);
    if (around->len)
      move_into(op_at(around, around->len - 1), each);
    g_ptr_array_add(around, each.ptr);
    EACH_BLOCK (block, each)
      while (!mlirOperationIsNull(mlirBlockGetFirstOperation(block)))
        mlirOperationRemoveFromParent(mlirBlockGetFirstOperation(block));
  }
  return op_at(around, 0);
}

MlirshFingerprint mirror_fingerprint(Module *module, MlirOperation op) {
  Mirror *mirror = attached_state(module)->mirror;
  mirror_flush(mirror);
  AgentMessage answer =
      twin_ask(twin_of(mirror), (AgentRequest){ASK_FINGERPRINT, .subject = address_of(mirror, op)},
               (Span){0});
  return (MlirshFingerprint){answer.words[0], answer.words[1]};
}

void mirror_survey(Module *module, OpCounter *counter) {
  Mirror *mirror = attached_state(module)->mirror;
  g_autoptr(GArray) all = mirror_ask(mirror, (AgentRequest){ASK_OPS, OPS_TYPES});
  fetch_names(mirror, all);
  GArray *types = addresses_new();
  EACH_MESSAGE(message, all)
  want(mirror, TEXT_TYPE, message->words[0], types);
  fetch(mirror, TEXT_TYPE, types);
  EACH_MESSAGE(message, all) {
    const AgentOp *op = &message->op;
    if (message->kind == SAY_OP)
      census_add_op(counter, (OpFacts){.name = mirror_text(mirror, TEXT_NAME, op->name),
                                       .depth = (int)op->depth,
                                       .is_isolated = op->has_regions,
                                       .has_body = op->has_body,
                                       .first_operand = type_at(mirror, op->detail)});
    else if (type_at(mirror, message->words[0]).ptr)
      census_add_type(counter, type_at(mirror, message->words[0]));
  }
}

void mirror_relocate(Module *module, MlirOperation op, MlirLocation location) {
  Mirror *mirror = attached_state(module)->mirror;
  mlirOperationSetLocation(op, location);
  Relocation relocation = {address_of(mirror, op),
                           mlirLocationFileLineColRangeGetStartLine(location)};
  g_array_append_val(mirror->relocations, relocation);
  g_ptr_array_add(mirror->new_locations, (gpointer)location.ptr);
}

void mirror_flush(Mirror *mirror) {
  guint count = mirror->relocations->len;
  if (!count)
    return;
  g_autoptr(GString) data =
      g_string_new_len(mirror->relocations->data, (gssize)(count * sizeof(Relocation)));
  text_append(mlirIdentifierStr(mlirLocationFileLineColRangeGetFilename(
                  (MlirLocation){mirror->new_locations->pdata[0]})),
              data);
  twin_send(twin_of(mirror), (AgentRequest){ASK_RELOCATE, count}, span_of_string(data), -1);
  Said said;
  for (guint i = 0; twin_hear(twin_of(mirror), &said); i++)
    *add_known(mirror, TEXT_ATTRIBUTE, said.message.op.location) = (Known){
        .is_parsed = true,
        .parsed = mlirLocationGetAttribute((MlirLocation){mirror->new_locations->pdata[i]})};
  g_array_set_size(mirror->relocations, 0);
  g_ptr_array_set_size(mirror->new_locations, 0);
}
