// Arguments and results as MLIR's calling convention passes them. A value's cells are in row-major
// order; the lanes of a vector, and the two parts of a complex number, are consecutive cells.
#ifndef MLIRSH_WORKER_VALUES_VALUES_H
#define MLIRSH_WORKER_VALUES_VALUES_H

#include "lib/worker/ir/module.h"
#include "lib/worker/values/element.h"

/// A number, a complex number or a vector: what a tensor or memref holds, or else the whole value.
/// It lies in memory as rows of lanes.
typedef struct {
  MlirType type;
  bool is_complex;
  int rank; ///< Of a vector, else -1.
  int64_t rows, lanes;
  int lane_bits;    ///< From one lane to the next.
  int64_t row_size; ///< In bytes.
  int64_t alignment;
} Item;

/// An argument or a result. Its memory lives as long as the job.
typedef struct {
  MlirType type;
  Element element;
  int rank;          ///< Of a tensor or memref, else -1.
  bool is_reference; ///< A memref that is passed as only the address of its data.
  Item item;
  /// An item's bytes; or a descriptor: two pointers, the offset, the sizes and the strides.
  int64_t *words;
  int64_t *declared; ///< The descriptor as the type gives it, with what is dynamic.
  IntList layout;    ///< If not empty, the offset and strides for those that the type leaves open.
  const char *returned; ///< Where a call left the bytes of `words`, if it is a result.
} Value;

/// Fails for a type that cannot be passed. Dynamic sizes start out negative.
bool value_init(Value *value, MlirType type, GError **error);

/// `rank` of them. The caller sets the dynamic ones.
int64_t *value_sizes(const Value *value);

/// Whether the size is dynamic in the type.
bool value_size_is_open(const Value *value, int dimension);

/// Whether its type is a memref's that spells out a `?` for the offset or a stride.
bool value_layout_is_open(const Value *value);
/// Gives `layout` a gap of so many items before the first, and between those of each dimension.
void value_spread(Value *value, int gap);

/// The greatest size at which a dimension does not run into one with a longer fixed stride.
int64_t value_room(const Value *value, int dimension);

/// It saturates at INT64_MAX.
int64_t value_cell_count(const Value *value);

/// The sizes of the tensor or memref and then those of the vector, as a literal's brackets nest.
int value_depth(const Value *value);
int64_t value_extent(const Value *value, int level);

/// Lays a tensor or memref out for its present sizes. `allocate` gives memory aligned to 64, or
/// null.
bool value_allocate(Value *value, void *(*allocate)(size_t), GError **error);

/// Whether any buffer of `other` also has the type of `value`.
bool value_can_alias(const Value *value, const Value *other);

/// The pointer that frees a tensor or memref; null for other values.
void *value_allocation(const Value *value);
/// Gives it the same buffer and sizes.
void value_alias(Value *value, const Value *other);

/// These take an array of cells of the element's width.
void value_write(Value *value, const void *array);
void value_read(const Value *value, void *array);
uint64_t value_cell(const Value *value, int64_t index);

/// Whether the cells would read back as written. Fixed strides can put two in one place.
bool value_can_hold(Value *value, const uint64_t *cells);

/// Where the program has the first byte of a cell; null for an argument that is passed by value.
const void *value_cell_address(const Value *value, int64_t index);

/// "[1, 2]", "[3].re", or "" for a scalar.
char *value_cell_name(const Value *value, int64_t index);

/// Its type with the present sizes; a memref with no `layout` is given as a tensor, as in a
/// literal.
char *value_type_text(const Value *value);

/// As a literal; its numbers as element_append prints them.
char *value_text(const Value *value, bool exact);

/// If it has more than `most_cells`, only the first and last few of each dimension are given.
char *value_text_elided(const Value *value, bool exact, int64_t most_cells);

/// How many parameters it becomes in LLVM, unless it is a reference.
int value_slot_count(const Value *value);

/// Adds the address of each parameter, for the packed call. They stay valid.
void value_add_slots(Value *value, GPtrArray *slots);

/// The size of the buffer that the packed call writes its results to.
size_t values_results_size(const Value *outputs, guint count);
void values_take_results(Value *outputs, guint count, const void *buffer);

#endif
