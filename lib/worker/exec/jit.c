// Queries that compile a function and call it.

#include <llvm-c/Support.h>
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/BuiltinTypes.h>
#include <mlir-c/Dialect/LLVM.h>
#include <mlir-c/RegisterEverything.h>
#include <unistd.h>

#include "lib/protocol/process.h"
#include "lib/worker/exec/convention.h"
#include "lib/worker/exec/literal.h"
#include "lib/worker/exec/runtime.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/uplink.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/mlir/Tools.h"

static bool is_function(MlirOperation op) {
  return strcmp(op_name(op), "func.func") == 0 || strcmp(op_name(op), "llvm.func") == 0;
}

static bool is_private(MlirOperation op) {
  MlirAttribute visibility = op_attribute(op, "sym_visibility");
  return !mlirAttributeIsNull(visibility) && !span_is(mlirStringAttrGetValue(visibility), "public");
}

/// With no name: @main, or else @entry, or else the only public function, or else the only one.
static MlirOperation find_function(const Module *module, const char *name, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  g_autoptr(GPtrArray) public_names = g_ptr_array_new();
  EACH_BLOCK (block, module->op)
    EACH_CHILD_OP (op, block)
      if (is_function(op) && !mlirBlockIsNull(op_first_block(op)))
        g_ptr_array_add(is_private(op) ? names : public_names, (gpointer)op_symbol(op));
  const char *only = public_names->len == 1                  ? public_names->pdata[0]
                     : !public_names->len && names->len == 1 ? names->pdata[0]
                                                             : NULL;
  g_ptr_array_extend(names, public_names, NULL, NULL);
  EACH_STRING (wanted, name ? STRINGS(name) : STRINGS("main", "entry", only))
    if (g_ptr_array_find_with_equal_func(names, wanted, g_str_equal, NULL))
      return op_find_symbol(module->op, wanted);
  g_autofree char *hint = text_did_you_mean(name ?: "main", names);
  fail(error, FAILURE_USAGE, "there is no function @%s with a body at the top of this module%s",
       name ?: "main", *hint || name ? hint : "; name the one to run, as in @kernel");
  return (MlirOperation){NULL};
}

static MlirType type_of(MlirOperation function) {
  return mlirTypeAttrGetValue(op_attribute(function, "function_type"));
}

static void append_type(GPtrArray *types, MlirType type) {
  char *text = type_text(type);
  if (strcmp(text, "!llvm.void") != 0)
    g_ptr_array_add(types, text);
}

HANDLE_QUERY(signature) {
  MlirOperation function = find_function(module, request->function, error);
  if (mlirOperationIsNull(function))
    return false;
  GPtrArray *inputs = texts_new(), *outputs = texts_new();
  MlirBlock entry = op_first_block(function);
  for (intptr_t i = 0; i < mlirBlockGetNumArguments(entry); i++)
    append_type(inputs, mlirValueGetType(mlirBlockGetArgument(entry, i)));
  MlirType type = type_of(function);
  bool lowered = !mlirTypeIsAFunction(type);
  for (intptr_t i = 0; i < (lowered ? 1 : mlirFunctionTypeGetNumResults(type)); i++)
    append_type(outputs, lowered ? mlirLLVMFunctionTypeGetReturnType(type)
                                 : mlirFunctionTypeGetResult(type, i));
  *reply = (Signature){op_symbol(function), texts_of(inputs), texts_of(outputs), lowered};
  return true;
}

/// A compiled function with its arguments. It lives as long as the job.
typedef struct {
  RuntimeNeeds needs;
  MlirExecutionEngine jit;
  void (*packed)(void **);
  GArray *inputs;
  GArray *outputs;
  GivenValue *given;
  GPtrArray *slots; // The address of each parameter, then of the results.
  char *results;
  bool exact;
} Invocation;

static Value *value_at(const GArray *values, guint index) {
  return &g_array_index(values, Value, index);
}

static GArray *values_new(const Module *module, const char *const *types, GError **error) {
  g_autoptr(GArray) values =
      g_array_set_size(g_array_new(false, true, sizeof(Value)), texts_count(types));
  for (guint i = 0; i < values->len; i++) {
    MlirType type = mlirTypeParseGet(module->context, span_of(types[i]));
    if (mlirTypeIsNull(type)) {
      fail(error, FAILURE_UNSUPPORTED, "a type of the function cannot be read");
      return NULL;
    }
    if (!value_init(value_at(values, i), type, error))
      return NULL;
  }
  return g_steal_pointer(&values);
}

enum { DYNAMIC_SIZE = 4 };

/// Small and never zero, so that it serves as a divisor, size or index.
static uint64_t random_cell(const Element *element, GRand *random, bool is_signed) {
  double fraction = g_rand_double(random);
  if (element->is_float)
    return element_from_double(element, ((int)(fraction * 256) - 127.5) / 64);
  if (element->bits == 1)
    return fraction < 0.5;
  if (element->is_index)
    return 1 + (int)(fraction * (DYNAMIC_SIZE - 1));
  return element_from_int(element, (int64_t)(1 + (int)(fraction * 9)) *
                                       (is_signed && g_rand_boolean(random) ? -1 : 1));
}

static void *allocate(size_t size) {
  void *memory = NULL;
  return posix_memalign(&memory, 64, size) == 0 ? memory : NULL;
}

/// Gives the arguments their values, which differ from one `round` to the next.
static bool fill_arguments(const Module *module, const Call *call, Invocation *invocation,
                           guint round, GError **error) {
  bool is_signed = round % 2 && call->has_negatives;
  for (guint i = 0; i < invocation->inputs->len; i++) {
    g_autoptr(GRand) random = g_rand_new_with_seed_array(
        (guint32[]){module->settings->seed, i + round * invocation->inputs->len}, 2);
    Value *value = value_at(invocation->inputs, i);
    const GivenValue *given = &invocation->given[i];
    if (given->alias >= 0) {
      if (given->alias >= (int)i ||
          !value_can_alias(value, value_at(invocation->inputs, given->alias)))
        return fail(error, FAILURE_USAGE, "%%%d is not an earlier argument of the same type",
                    given->alias);
      value_alias(value, value_at(invocation->inputs, given->alias));
      continue;
    }
    if (!value_allocate(value, allocate, error))
      return false;
    int64_t count = value_cell_count(value);
    g_autofree uint64_t *cells = g_new(uint64_t, count);
    for (int64_t at = 0; at < count; at++)
      cells[at] = given->cells ? given->cells[at % given->cell_count]
                               : random_cell(&value->element, random, is_signed);
    value_write(value, cells);
  }
  return true;
}

/// Gives the sizes that are still open the one that the literals show.
static bool settle_sizes(Value *values, guint count, GError **error) {
  int64_t least = INT64_MAX, most = -1, room = INT64_MAX;
  for (const Value *value = values; value < values + count; value++)
    for (int i = 0; i < value->rank; i++)
      if (value_sizes(value)[i] < 0) {
        room = MIN(room, value_room(value, i));
      } else if (value_size_is_open(value, i)) {
        least = MIN(least, value_sizes(value)[i]);
        most = MAX(most, value_sizes(value)[i]);
      }
  for (const Value *value = values; value < values + count; value++)
    for (int i = 0; i < value->rank; i++) {
      if (value_sizes(value)[i] >= 0)
        continue;
      if (least < most)
        return fail(error, FAILURE_USAGE,
                    "the literals show different dynamic sizes, so argument %d needs its own, as "
                    "in dense<1> : tensor<2x3xi32>",
                    (int)(value - values) + 1);
      value_sizes(value)[i] = most < 0 ? MIN(DYNAMIC_SIZE, room) : most;
    }
  return true;
}

static bool prepare_arguments(const Module *module, const Call *call, Invocation *invocation,
                              GError **error) {
  guint given = texts_count(call->literals);
  MlirOperation function = find_function(module, call->symbol, error);
  const char *name = call->signature.function;
  if (mlirOperationIsNull(function) ||
      !(invocation->inputs = values_new(module, call->signature.inputs, error)) ||
      !(invocation->outputs = values_new(module, call->signature.outputs, error)))
    return false;
  if (!convention_is_default(function, invocation->inputs, invocation->outputs))
    return fail(
        error, FAILURE_UNSUPPORTED,
        "@%s was lowered to a calling convention or an index width other than MLIR's default",
        name);
  if (given > invocation->inputs->len)
    return fail(error, FAILURE_USAGE, "@%s takes %u argument%s, not %u", name,
                invocation->inputs->len, PLURAL(invocation->inputs->len), given);
  invocation->given = g_new0(GivenValue, invocation->inputs->len);
  invocation->slots = g_ptr_array_new();
  for (guint i = 0; i < invocation->inputs->len; i++) {
    Value *input = value_at(invocation->inputs, i);
    invocation->given[i].alias = -1;
    if (i < given && !literal_read(input, call->literals[i], &invocation->given[i], error))
      return false;
    value_add_slots(input, invocation->slots);
  }
  if (!settle_sizes((Value *)invocation->inputs->data, invocation->inputs->len, error))
    return false;
  size_t size = values_results_size((Value *)invocation->outputs->data, invocation->outputs->len);
  g_ptr_array_add(invocation->slots, invocation->results = g_aligned_alloc0(1, size, 4096));
  return fill_arguments(module, call, invocation, 0, error);
}

static bool compile(Module *module, const Call *call, Invocation *invocation, GError **error) {
  module_announce(module, 0, "compiling");
  if (!prepare_arguments(module, call, invocation, error))
    return false;
  MlirExecutionEngine jit = runtime_compile(module, call->level, &invocation->needs, error);
  if (mlirExecutionEngineIsNull(jit))
    return false;
  invocation->jit = jit;
  if (call->fill.given)
    runtime_make_repeatable(jit, call->fill.value);
  invocation->packed =
      (void (*)(void **))mlirExecutionEngineLookupPacked(jit, span_of(call->symbol));
  if (!invocation->packed)
    return fail(error, FAILURE_UNSUPPORTED,
                "the program does not link; --shared-libs adds libraries");
  module_announce_program(module, "running the program");
  mlirExecutionEngineInitialize(jit);
  return true;
}

static void print_values(const CallResults *values, FILE *out) {
  EACH_ITEM (result, values->results)
    fprintf(out, "%s\n", result->text);
  for (int i = 0; i < values->memrefs.count; i++)
    if (values->memrefs.at[i].text)
      fprintf(out, "%%arg%d = %s\n", i, values->memrefs.at[i].text);
}

static void invoke(Module *module, const Invocation *invocation, CallResults *values) {
  module_announce_program(module, "running the program");
  invocation->packed(invocation->slots->pdata);
  module_announce(module, 0, "reading the results");
  values_take_results((Value *)invocation->outputs->data, invocation->outputs->len,
                      invocation->results);
  for (guint i = 0; i < invocation->outputs->len; i++) {
    const Value *output = value_at(invocation->outputs, i);
    LIST_APPEND(values->results, (Literal){value_text(output, invocation->exact)});
  }
  for (guint i = 0; i < invocation->inputs->len; i++) {
    const Value *input = value_at(invocation->inputs, i);
    LIST_APPEND(
        values->memrefs,
        (Literal){mlirTypeIsAMemRef(input->type) ? value_text(input, invocation->exact) : NULL});
  }
}

HANDLE_QUERY(call) {
  Invocation invocation = {.exact = request->is_exact};
  dup2(fileno(out), STDOUT_FILENO);
  // Into a pipe, mlir-runner writes a result before what the program has left in its buffer. Where
  // no such order has to be kept, lines are written at once, so that a crash loses none.
  static char buffer[PIPE_BUF];
  bool like_runner = request->in_runner_order && !texts_count(request->signature.inputs) &&
                     texts_count(request->signature.outputs) == 1;
  setvbuf(stdout, buffer, like_runner ? _IOFBF : _IOLBF, sizeof buffer);
  if (!compile(module, request, &invocation, error))
    return false;
  invoke(module, &invocation, reply);
  for (int round = 1; round < request->rounds; round++) {
    if (!fill_arguments(module, request, &invocation, round, error))
      return false;
    invoke(module, &invocation, reply);
  }
  if (!like_runner || value_at(invocation.outputs, 0)->rank >= 0)
    fflush(stdout);
  if (request->prints_values)
    print_values(reply, out);
  fflush(out);
  module_announce_program(module, "running the program's destructors");
  if (invocation.needs.destructors)
    mlirExecutionEngineDestroy(invocation.jit);
  fflush(stdout);
  return true;
}

HANDLE_QUERY(bench) {
  Invocation invocation = {0};
  dup2(STDIN_FILENO, STDOUT_FILENO); // That is /dev/null.
  if (!compile(module, request, &invocation, error))
    return false;
  int64_t memory = process_own_memory(getpid());
  for (Pause pause = {0};;) {
    Resumption order = uplink_pause(module, pause);
    module_announce_program(module, "running the program");
    process_move_to_core(order.core);
    double started = clock_seconds();
    for (int calls = order.calls; calls > 0; calls--)
      invocation.packed(invocation.slots->pdata);
    pause.seconds = clock_seconds() - started;
    pause.memory = process_own_memory(getpid()) - memory;
  }
}
