// The arguments and results of one compiled function.
#ifndef MLIRSH_WORKER_VALUES_FRAME_H
#define MLIRSH_WORKER_VALUES_FRAME_H

#include "lib/worker/ir/module.h"
#include "lib/worker/values/cells.h"

/// It lives as long as the job.
typedef struct {
  Value *values; ///< The arguments, and then the results.
  int input_count;
  int output_count;
  GPtrArray *slots; ///< What the packed function takes.
  void *results;
} Frame;

bool frame_init(Frame *frame, const Module *module, const FunctionInfo *function, GError **error);
/// Fails unless the lowered function takes its values as the frame lays them out.
bool frame_check_convention(const Frame *frame, const Module *module, const Callee *callee,
                            GError **error);

/// Gives the arguments the sizes and numbers of a sample. It fails if they do not fit the types.
bool frame_load(Frame *frame, CellsList inputs, void *(*allocate)(size_t), GError **error);
/// An allocator for frame_load, whose memory lasts as long as the job.
void *frame_allocate(size_t size);
/// After a call: reads the results out of the packed function's buffer.
void frame_take_results(Frame *frame);

/// As Sample.outputs counts them: the results, and then the arguments.
static inline Value *frame_output(const Frame *frame, int index) {
  return &frame->values[(frame->input_count + index) % (frame->input_count + frame->output_count)];
}

/// The loaded arguments as `exec` takes them, each after a space.
char *frame_literals(const Frame *frame, CellsList inputs);

/// Options such as bare pointers or a narrow index make it false.
bool convention_is_default(MlirOperation function, const Value *inputs, int input_count,
                           const Value *outputs, int output_count);

#endif
