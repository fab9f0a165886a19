#include "lib/worker/values/frame.h"

#include <mlir-c/BuiltinTypes.h>

#include "lib/support/program.h"
#include "lib/worker/ir/walk.h"

enum { RESULT_ALIGNMENT = 4096 };

bool frame_init(Frame *frame, const Module *module, const FunctionInfo *function, GError **error) {
  int inputs = (int)texts_count(function->inputs), outputs = (int)texts_count(function->outputs);
  *frame = (Frame){g_new0(Value, inputs + outputs + 1), inputs, outputs, g_ptr_array_new()};
  for (int i = 0; i < inputs + outputs; i++) {
    const char *text = i < inputs ? function->inputs[i] : function->outputs[i - inputs];
    MlirType type = mlirTypeParseGet(module->context, span_of(text));
    if (mlirTypeIsNull(type))
      return fail(error, FAILURE_UNSUPPORTED, "the type %s cannot be read", text);
    if (!value_init(&frame->values[i], type, error))
      return false;
    if (i < inputs)
      value_add_slots(&frame->values[i], frame->slots);
  }
  frame->results = g_aligned_alloc0(1, values_results_size(frame->values + inputs, outputs) + 1,
                                    RESULT_ALIGNMENT);
  g_ptr_array_add(frame->slots, frame->results);
  return true;
}

bool frame_check_convention(const Frame *frame, const Module *module, const Callee *callee,
                            GError **error) {
  MlirOperation function = op_find_symbol(module->op, callee->symbol);
  if (mlirOperationIsNull(function))
    return fail(error, FAILURE_UNSUPPORTED, "lowering has removed @%s", callee->function.name);
  if (convention_is_default(function, frame->values, frame->input_count,
                            frame->values + frame->input_count, frame->output_count))
    return true;
  return fail(error, FAILURE_UNSUPPORTED,
              "@%s was lowered to a calling convention or an index width other than MLIR's default",
              callee->function.name);
}

static bool take_sizes(Value *value, const Cells *cells) {
  if (MAX(value->rank, 0) != cells->sizes.count)
    return false;
  for (int i = 0; i < value->rank; i++) {
    if (!value_size_is_open(value, i) &&
        mlirShapedTypeGetDimSize(value->type, i) != cells->sizes.at[i])
      return false;
    value_sizes(value)[i] = cells->sizes.at[i];
  }
  return value_cell_count(value) == cells_count(cells);
}

bool frame_load(Frame *frame, CellsList inputs, void *(*allocate)(size_t), GError **error) {
  for (int i = 0; i < frame->input_count; i++) {
    Value *value = &frame->values[i];
    const Cells *cells = &inputs.at[i];
    if (!take_sizes(value, cells))
      return fail(error, FAILURE_UNSUPPORTED, "argument %d has another shape now", i);
    value->layout = (IntList){0};
    for (int word = 0; word < cells->layout.count && value_layout_is_open(value); word++)
      LIST_APPEND(value->layout, cells->layout.at[word]);
    if (cells->alias.given) {
      value_alias(value, &frame->values[cells->alias.value]);
      continue;
    }
    if (!value_allocate(value, allocate, error))
      return false;
    value_write(value, cells->numbers.data);
  }
  return true;
}

void *frame_allocate(size_t size) {
  void *memory = NULL;
  return posix_memalign(&memory, 64, size) == 0 ? memory : NULL;
}

void frame_take_results(Frame *frame) {
  values_take_results(frame->values + frame->input_count, frame->output_count, frame->results);
}

static bool is_splat(const Value *value, const Cells *cells) {
  if (value->rank <= 0 || cells_count(cells) < 2 ||
      !mlirTypeEqual(mlirShapedTypeGetElementType(value->type), value->element.type))
    return false;
  return memcmp(cells->numbers.data, cells->numbers.data + cells->width,
                cells->numbers.length - cells->width) == 0;
}

char *frame_literals(const Frame *frame, CellsList inputs) {
  GString *text = g_string_new(NULL);
  for (int i = 0; i < frame->input_count; i++) {
    const Value *value = &frame->values[i];
    g_string_append_c(text, ' ');
    if (inputs.at[i].alias.given) {
      g_string_append_printf(text, "%%%d", inputs.at[i].alias.value);
    } else if (inputs.at[i].file) {
      g_autofree char *quoted = program_quote(inputs.at[i].file);
      g_string_append(text, quoted);
    } else if (inputs.at[i].is_plain && value->rank >= 0) {
      g_autofree char *shape = value_type_text(value);
      g_string_append(text, shape);
    } else if (is_splat(value, &inputs.at[i])) {
      g_autofree char *shape = value_type_text(value);
      element_append(g_string_append(text, "dense<"), &value->element, cells_get(&inputs.at[i], 0),
                     true);
      g_string_append_printf(text, "> : %s", shape);
    } else {
      g_autofree char *literal = value_text(value, true);
      g_string_append(text, literal);
    }
  }
  return g_string_free(text, false);
}
