#include "lib/worker/prove/behaviour.h"

#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>

#include "lib/worker/prove/control.h"
#include "lib/worker/prove/floats.h"
#include "lib/worker/values/literal.h"

static Term new_variable(Behaviour *behaviour, const Element *element, IndexRange indices) {
  bool is_narrow = element->is_index && indices != INDICES_ANY,
       is_signed = indices == INDICES_SMALL;
  Term variable = term_variable(is_narrow ? SMALL_INDEX_BITS + is_signed : element->bits,
                                behaviour->variables.count);
  variable = term_resize(variable, element->bits, is_signed);
  LIST_APPEND(behaviour->variables, variable);
  behaviour->narrows |= is_narrow;
  return variable;
}

static bool add_argument(Behaviour *behaviour, MlirType type, const char *literal,
                         IndexRange indices) {
  int width = 0, count = 0;
  if (!encoder_measure(&behaviour->encoder, type, &width, &count))
    return false;
  Lanes lanes = {0};
  if (type_is_i0(type) && !literal) {
    LIST_APPEND(lanes, lane_of(NEVER));
    LIST_APPEND(behaviour->arguments, lanes);
    return true;
  }
  g_autoptr(GError) error = NULL;
  Value value;
  GivenValue given = {.alias = -1};
  if (!value_init(&value,
                  literal || !mlirTypeIsAShaped(type) ? type : mlirShapedTypeGetElementType(type),
                  &error) ||
      (literal && !literal_read(&value, literal, &given, &error)))
    return encoder_refuse(&behaviour->encoder, "%s", error->message);
  if (given.cell_count > 1 && type_is_sampled(type))
    return encoder_refuse(&behaviour->encoder, "it is too large for the solver");
  if (given.alias >= 0)
    return encoder_refuse(&behaviour->encoder, "the solver does not know shared buffers");
  for (int i = 0; i < count; i++)
    LIST_APPEND(lanes, lane_of(given.cells ? term_constant(width, given.cells[i % given.cell_count])
                                           : new_variable(behaviour, &value.element, indices)));
  LIST_APPEND(behaviour->arguments, lanes);
  return true;
}

static MlirOperation begin(Behaviour *behaviour, const Module *module, const char *name) {
  behaviour->encoder =
      (Encoder){.module = module, .reached = ALWAYS, .undefined = NEVER, .disputed = NEVER};
  MlirOperation function = control_find_function(&behaviour->encoder, name);
  if (!mlirOperationIsNull(function))
    behaviour->type = mlirTypeAttrGetValue(op_attribute(function, "function_type"));
  return function;
}

static void finish(Behaviour *behaviour, MlirOperation function) {
  Encoder *encoder = &behaviour->encoder;
  if (encoder->obstacle ||
      !control_call(encoder, function, behaviour->arguments, &behaviour->results))
    return;
  for (int i = 0; i < behaviour->results.count; i++)
    behaviour->results.at[i] =
        floats_canonical(mlirFunctionTypeGetResult(behaviour->type, i), behaviour->results.at[i]);
}

Behaviour behaviour_of(const Module *module, const char *function, const char *const *literals,
                       IndexRange indices, bool is_reference) {
  Behaviour behaviour = {0};
  MlirOperation op = begin(&behaviour, module, function);
  if (behaviour.encoder.obstacle)
    return behaviour;
  intptr_t count = mlirFunctionTypeGetNumInputs(behaviour.type);
  if (texts_count(literals) > count)
    encoder_refuse(&behaviour.encoder, "it is given too many arguments");
  for (int i = 0; i < count; i++)
    add_argument(&behaviour, mlirFunctionTypeGetInput(behaviour.type, i), texts_at(literals, i),
                 indices);
  behaviour.encoder.is_reference = is_reference;
  behaviour.encoder.variables = behaviour.variables.count;
  finish(&behaviour, op);
  return behaviour;
}

Behaviour behaviour_on(const Module *module, const char *function, LanesList arguments) {
  Behaviour behaviour = {.arguments = arguments};
  finish(&behaviour, begin(&behaviour, module, function));
  return behaviour;
}
