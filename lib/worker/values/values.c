#include "lib/worker/values/values.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <stdlib.h>

#include "lib/protocol/kinds.h"
#include "lib/worker/ir/walk.h"

enum { BUFFER_ALIGNMENT = 64, MOST_VECTOR_LANES = 1 << 20 };
enum { WORD_ALLOCATED, WORD_DATA, WORD_OFFSET, WORD_SIZES };

static int64_t align_up(int64_t offset, int64_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

/// These two saturate. Neither operand is negative.
static int64_t times(int64_t left, int64_t right) {
  int64_t product = 0;
  return __builtin_mul_overflow(left, right, &product) ? INT64_MAX : product;
}
static int64_t plus(int64_t left, int64_t right) {
  return left > INT64_MAX - right ? INT64_MAX : left + right;
}

static bool is_dynamic(int64_t word) {
  return word == INT64_MIN; // As ShapedType::kDynamic.
}

int64_t *value_sizes(const Value *value) {
  return value->words + WORD_SIZES;
}
static int64_t *strides_of(const Value *value) {
  return value_sizes(value) + value->rank;
}
static int64_t *declared_strides(const Value *value) {
  return value->declared + WORD_SIZES + value->rank;
}

int value_slot_count(const Value *value) {
  return value->rank < 0 ? 1 : WORD_SIZES + 2 * value->rank;
}

static int64_t item_size(const Item *item) {
  return item->rows * item->row_size;
}

/// The size of its words, which is also its size in a struct of results.
static int64_t passed_size(const Value *value) {
  return value->rank < 0 ? item_size(&value->item) : value_slot_count(value) * INT64_C(8);
}

static int64_t passed_alignment(const Value *value) {
  return value->rank < 0 ? value->item.alignment : 8;
}

/// LLVM pads a number or a vector to a power of two bytes, and aligns it to that.
static int64_t padded_size(int64_t bits) {
  int64_t size = 1;
  while (size * 8 < bits)
    size *= 2;
  return size;
}

/// Gives the reason if the type cannot be passed.
static const char *read_item(Value *value, MlirType type) {
  Item *item = &value->item;
  *item = (Item){type, mlirTypeIsAComplex(type), .rank = -1, .rows = 1, .lanes = 1};
  bool is_vector = mlirTypeIsAVector(type);
  MlirType number = is_vector          ? mlirShapedTypeGetElementType(type)
                    : item->is_complex ? mlirComplexTypeGetElementType(type)
                                       : type;
  if (!element_init(&value->element, number))
    return mlirTypeIsATF32(number) ? "MLIR does not lower tf32"
           : mlirTypeIsAInteger(number) || mlirTypeIsAFloat(number)
               ? "a number must have 1 to 64 bits"
               : "only numbers, complex numbers, vectors, and tensors and memrefs of those can";
  if (!is_vector) {
    item->lanes = item->is_complex ? 2 : 1;
    item->alignment = padded_size(value->element.bits);
    item->lane_bits = (int)item->alignment * 8;
    item->row_size = item->lanes * item->alignment;
    return NULL;
  }
  if (mlirVectorTypeIsScalable(type))
    return "the length of a scalable vector is not known";
  item->rank = (int)mlirShapedTypeGetRank(type);
  for (int i = 0; i < item->rank; i++) {
    item->rows = times(item->rows, item->lanes);
    item->lanes = mlirShapedTypeGetDimSize(type, i);
  }
  if (times(item->rows, item->lanes) > MOST_VECTOR_LANES)
    return "a vector may have up to 1,048,576 lanes";
  item->lane_bits = value->element.bits;
  item->row_size = item->alignment = padded_size(item->lanes * item->lane_bits);
  return NULL;
}

static void read_reference(Value *value) {
  MlirAttribute space = mlirMemRefTypeGetMemorySpace(value->type);
  if (mlirAttributeIsNull(space) || !mlirAttributeIsAString(space))
    return;
  Span name = mlirStringAttrGetValue(space);
  value->is_reference = span_starts_with(name, REFERENCE_SPACE);
  if (value->is_reference && value->element.bits == 1)
    value->item.row_size =
        MAX(g_ascii_digit_value(name.data[name.length - 1]), value->item.row_size);
}

/// Gives the reason if the type cannot be passed.
static const char *read_descriptor(Value *value) {
  value->declared = g_new0(int64_t, value_slot_count(value));
  for (int i = 0; i < value->rank; i++) {
    value->declared[WORD_SIZES + i] = mlirShapedTypeGetDimSize(value->type, i);
    value_sizes(value)[i] = MAX(value->declared[WORD_SIZES + i], -1);
    declared_strides(value)[i] = mlirShapedTypeGetDynamicStrideOrOffset();
  }
  if (mlirTypeIsARankedTensor(value->type))
    return mlirAttributeIsNull(mlirRankedTensorTypeGetEncoding(value->type))
               ? NULL
               : "a tensor must be dense, with no encoding";
  read_reference(value);
  MlirLogicalResult strided = mlirMemRefTypeGetStridesAndOffset(
      value->type, declared_strides(value), &value->declared[WORD_OFFSET]);
  return mlirLogicalResultIsSuccess(strided) ? NULL : "its layout is not strided";
}

static const char *read_type(Value *value) {
  MlirType type = value->type;
  if (mlirTypeIsAUnrankedMemRef(type) || mlirTypeIsAUnrankedTensor(type))
    return "its rank is not known";
  bool is_shaped = mlirTypeIsAMemRef(type) || mlirTypeIsARankedTensor(type);
  const char *reason = read_item(value, is_shaped ? mlirShapedTypeGetElementType(type) : type);
  if (reason)
    return reason;
  value->rank = is_shaped ? (int)mlirShapedTypeGetRank(type) : -1;
  value->words = g_aligned_alloc0(1, passed_size(value), MAX(passed_alignment(value), 8));
  return is_shaped ? read_descriptor(value) : NULL;
}

bool value_init(Value *value, MlirType type, GError **error) {
  *value = (Value){.type = type};
  const char *reason = read_type(value);
  if (!reason)
    return true;
  g_autofree char *text = type_text(type);
  return fail(error, FAILURE_UNSUPPORTED, "a value of type %s cannot be passed or returned; %s",
              text, reason);
}

bool value_size_is_open(const Value *value, int dimension) {
  return is_dynamic(value->declared[WORD_SIZES + dimension]);
}

bool value_layout_is_open(const Value *value) {
  if (!mlirTypeIsAMemRef(value->type) || value->is_reference ||
      !mlirAttributeIsAStridedLayout(mlirMemRefTypeGetLayout(value->type)))
    return false;
  bool is_open = is_dynamic(value->declared[WORD_OFFSET]);
  for (int i = 0; i < value->rank; i++)
    is_open |= is_dynamic(declared_strides(value)[i]);
  return is_open;
}

int64_t value_room(const Value *value, int dimension) {
  const int64_t *strides = declared_strides(value);
  int64_t room = INT64_MAX, own = strides[dimension];
  if (!own || is_dynamic(own))
    return room;
  for (int i = 0; i < value->rank; i++)
    if (!is_dynamic(strides[i]) && ABS(strides[i]) > ABS(own))
      room = MIN(room, ABS(strides[i] / own));
  return room;
}

int64_t value_cell_count(const Value *value) {
  int64_t count = value->item.rows * value->item.lanes;
  for (int i = 0; i < value->rank; i++)
    count = times(count, MAX(value_sizes(value)[i], 0));
  return count;
}

int value_depth(const Value *value) {
  return MAX(value->rank, 0) + MAX(value->item.rank, 0);
}

int64_t value_extent(const Value *value, int level) {
  return level < value->rank
             ? value_sizes(value)[level]
             : mlirShapedTypeGetDimSize(value->item.type, level - MAX(value->rank, 0));
}

/// How far the last item of a dimension is from its first.
static int64_t reach(const Value *value, int dimension) {
  return times(ABS(strides_of(value)[dimension]), MAX(value_sizes(value)[dimension] - 1, 0));
}

/// Each stride that is still open steps over all that is laid out so far and a gap, from the last
/// dimension to the first. It sets the offset too, and gives the items from the lowest to the
/// highest.
static int64_t lay_out(Value *value, int gap, int64_t *below) {
  int64_t *strides = strides_of(value), extent = 1;
  for (int i = 0; i < value->rank; i++) {
    strides[i] = declared_strides(value)[i];
    if (is_dynamic(strides[i]) && value->layout.count)
      strides[i] = value->layout.at[i + 1];
    if (!is_dynamic(strides[i])) {
      extent = plus(extent, reach(value, i));
      *below = plus(*below, strides[i] < 0 ? reach(value, i) : 0);
    }
  }
  for (int i = value->rank - 1; i >= 0; i--)
    if (is_dynamic(strides[i])) {
      strides[i] = plus(extent, gap);
      extent = plus(extent, reach(value, i));
    }
  value->words[WORD_OFFSET] = !is_dynamic(value->declared[WORD_OFFSET])
                                  ? value->declared[WORD_OFFSET]
                              : value->layout.count ? value->layout.at[0]
                                                    : plus(*below, gap);
  return extent;
}

void value_spread(Value *value, int gap) {
  int64_t below = 0;
  value->layout = (IntList){0};
  if (!gap || plus(lay_out(value, gap, &below), ABS(value->words[WORD_OFFSET])) > INT_MAX / 2)
    return;
  LIST_APPEND(value->layout, (int)value->words[WORD_OFFSET]);
  for (int i = 0; i < value->rank; i++)
    LIST_APPEND(value->layout, (int)strides_of(value)[i]);
}

bool value_allocate(Value *value, void *(*allocate)(size_t), GError **error) {
  if (value->rank < 0)
    return true;
  int64_t below = 0, extent = lay_out(value, 0, &below), offset = value->words[WORD_OFFSET];
  // A fixed offset can leave items before the data pointer, which stays aligned.
  int64_t size = item_size(&value->item), alignment = MAX(value->item.alignment, BUFFER_ALIGNMENT);
  char *memory = NULL;
  int64_t margin = 0;
  if (times(plus(extent, ABS(offset)), size) < INT64_MAX / 4) {
    int64_t first = offset - below, items = value_cell_count(value) ? MAX(first + extent, 0) : 0;
    margin = align_up(MAX(-first, 0) * size, BUFFER_ALIGNMENT);
    memory = allocate(margin + alignment - BUFFER_ALIGNMENT + items * size);
    if (memory && value->layout.count) // A program may read the gaps.
      memset(memory, 0, margin + alignment - BUFFER_ALIGNMENT + items * size);
  }
  if (!memory) {
    g_autofree char *type = value_type_text(value);
    return fail(error, FAILURE_MEMORY, "there is no memory for an argument of type %s", type);
  }
  value->words[WORD_ALLOCATED] = (intptr_t)memory;
  value->words[WORD_DATA] = align_up((intptr_t)memory + margin, alignment);
  return true;
}

bool value_can_alias(const Value *value, const Value *other) {
  if (value->rank < 0 || value->rank != other->rank ||
      !mlirTypeEqual(value->item.type, other->item.type))
    return false;
  for (int word = WORD_OFFSET; word < value_slot_count(value); word++)
    if (!is_dynamic(value->declared[word]) && value->declared[word] != other->declared[word])
      return false;
  return true;
}

void *value_allocation(const Value *value) {
  return value->rank < 0 ? NULL : *(void **)value->words;
}

void value_alias(Value *value, const Value *other) {
  memmove(value->words, other->words, passed_size(value));
}

/// Where a row of lanes lies, counting the rows of all items.
static uint8_t *row_at(const Value *value, int64_t row) {
  const Item *item = &value->item;
  if (value->rank < 0)
    return (uint8_t *)value->words + row * item->row_size;
  int64_t offset = value->words[WORD_OFFSET], rest = row / item->rows;
  for (int i = value->rank - 1; i >= 0; i--) {
    offset += rest % value_sizes(value)[i] * strides_of(value)[i];
    rest /= value_sizes(value)[i];
  }
  uint8_t *data = NULL;
  memcpy(&data, &value->words[WORD_DATA], sizeof data);
  return data + offset * item_size(item) + row % item->rows * item->row_size;
}

/// The lanes of a vector are packed with no bits between them.
static uint64_t load_lane(const Value *value, const uint8_t *row, int64_t lane) {
  int bits = value->item.lane_bits;
  uint64_t cell = 0;
  if (bits % 8 == 0)
    memcpy(&cell, row + lane * bits / 8, bits / 8);
  else
    for (int64_t i = 0, at = lane * bits; i < bits; i++, at++)
      cell |= (uint64_t)(row[at / 8] >> at % 8 & 1) << i;
  return cell & element_mask(&value->element);
}

static void store_row(const Value *value, uint8_t *row, const void *array) {
  const Item *item = &value->item;
  int bits = item->lane_bits;
  memset(row, 0, item->row_size);
  for (int64_t lane = 0; lane < item->lanes; lane++) {
    uint64_t cell = array_get(array, element_width(&value->element), lane);
    if (bits % 8 == 0)
      memcpy(row + lane * bits / 8, &cell, bits / 8);
    else
      for (int64_t i = 0, at = lane * bits; i < bits; i++, at++)
        row[at / 8] |= (cell >> i & 1) << at % 8;
  }
}

/// How many rows follow one another at a fixed distance, which saves working out each address.
typedef struct {
  int64_t count, rows, step;
  int64_t row_bytes; // In an array.
  bool is_array;     // A run lies in memory as it does in an array.
} Runs;

static Runs runs_of(const Value *value) {
  const Item *item = &value->item;
  Runs runs = {.rows = item->rows, .step = item->row_size};
  if (value->rank > 0 && item->rows == 1) {
    runs.rows = value_sizes(value)[value->rank - 1];
    runs.step *= strides_of(value)[value->rank - 1];
  }
  runs.count = runs.rows > 0 ? value_cell_count(value) / item->lanes / runs.rows : 0;
  runs.row_bytes = item->lanes * element_width(&value->element);
  runs.is_array =
      runs.step == runs.row_bytes && value->element.bits == 8 * element_width(&value->element);
  return runs;
}

void value_write(Value *value, const void *array) {
  Runs runs = runs_of(value);
  for (int64_t run = 0; run < runs.count; run++) {
    uint8_t *first = row_at(value, run * runs.rows);
    const char *from = (const char *)array + run * runs.rows * runs.row_bytes;
    if (runs.is_array)
      memcpy(first, from, runs.rows * runs.row_bytes);
    for (int64_t row = 0; !runs.is_array && row < runs.rows; row++)
      store_row(value, first + row * runs.step, from + row * runs.row_bytes);
  }
}

void value_read(const Value *value, void *array) {
  Runs runs = runs_of(value);
  for (int64_t run = 0; run < runs.count; run++) {
    const uint8_t *first = row_at(value, run * runs.rows);
    char *to = (char *)array + run * runs.rows * runs.row_bytes;
    if (runs.is_array)
      memcpy(to, first, runs.rows * runs.row_bytes);
    for (int64_t row = 0; !runs.is_array && row < runs.rows; row++)
      for (int64_t lane = 0; lane < value->item.lanes; lane++)
        array_set(to + row * runs.row_bytes, element_width(&value->element), lane,
                  load_lane(value, first + row * runs.step, lane));
  }
}

uint64_t value_cell(const Value *value, int64_t index) {
  return load_lane(value, row_at(value, index / value->item.lanes), index % value->item.lanes);
}

const void *value_cell_address(const Value *value, int64_t index) {
  const Item *item = &value->item;
  const uint8_t *at =
      row_at(value, index / item->lanes) + index % item->lanes * item->lane_bits / 8;
  if (value->rank >= 0)
    return at;
  return value->returned ? value->returned + (at - (const uint8_t *)value->words) : NULL;
}

static void *allocate_scratch(size_t size) {
  return aligned_alloc(BUFFER_ALIGNMENT, align_up((int64_t)size + 1, BUFFER_ALIGNMENT));
}

bool value_can_hold(Value *value, const uint64_t *cells) {
  // A lack of memory is reported when the real buffer is allocated.
  g_autoptr(GError) no_memory = NULL;
  if (!mlirTypeIsAMemRef(value->type) || !value_allocate(value, allocate_scratch, &no_memory))
    return true;
  g_autofree void *scratch = NULL;
  memcpy(&scratch, &value->words[WORD_ALLOCATED], sizeof scratch);
  int width = element_width(&value->element);
  g_autoptr(GArray) numbers = g_array_new(false, true, width);
  void *array = g_array_set_size(numbers, value_cell_count(value))->data;
  for (int64_t i = 0; i < value_cell_count(value); i++)
    array_set(array, width, i, cells[i]);
  value_write(value, array);
  for (int64_t i = value_cell_count(value) - 1; i >= 0; i--)
    if (value_cell(value, i) != cells[i])
      return false;
  return true;
}

void value_add_slots(Value *value, GPtrArray *slots) {
  for (int slot = 0; slot < value_slot_count(value); slot++)
    if (!value->is_reference || slot == WORD_DATA)
      g_ptr_array_add(slots, &value->words[slot]);
}

size_t values_results_size(const Value *outputs, guint count) {
  int64_t size = 0, alignment = 8;
  for (const Value *output = outputs; output < outputs + count; output++) {
    size = align_up(size, passed_alignment(output)) + passed_size(output);
    alignment = MAX(alignment, passed_alignment(output));
  }
  return align_up(MAX(size, 1), alignment);
}

void values_take_results(Value *outputs, guint count, const void *buffer) {
  int64_t offset = 0;
  for (Value *output = outputs; output < outputs + count; output++) {
    offset = align_up(offset, passed_alignment(output));
    output->returned = (const char *)buffer + offset;
    memcpy(output->words, output->returned, passed_size(output));
    offset += passed_size(output);
  }
}

char *value_type_text(const Value *value) {
  if (value->rank < 0)
    return type_text(value->type);
  GString *text = g_string_new(value->layout.count ? "memref<" : "tensor<");
  for (int i = 0; i < value->rank; i++)
    g_string_append_printf(text, "%" G_GINT64_FORMAT "x", value_sizes(value)[i]);
  mlirTypePrint(value->item.type, text_append, text);
  g_string_append(text, value->layout.count ? ", strided<[" : "");
  for (int i = 1; i < value->layout.count; i++)
    g_string_append_printf(text, "%s%d", i > 1 ? ", " : "", value->layout.at[i]);
  if (value->layout.count)
    g_string_append_printf(text, "], offset: %d>", value->layout.at[0]);
  return g_string_free(g_string_append_c(text, '>'), false);
}
