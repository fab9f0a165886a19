// What the parts of the encoder share. It follows every path through a function, and gives each
// value terms. The meaning of an op is that of its definition, and owes nothing to its lowering.
#ifndef MLIRSH_WORKER_PROVE_ENCODER_H
#define MLIRSH_WORKER_PROVE_ENCODER_H

#include "lib/worker/ir/module.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/prove/terms.h"

/// An op, and what it does wrong, as in "divides by zero".
typedef struct {
  MlirOperation op;
  const char *problem;
} Culprit;

/// One integer, or the bits of one float.
typedef struct {
  Term value;
  Term poison;
  Culprit culprit; ///< Known where `poison` is ALWAYS and the arguments are constants.
} Lane;

/// The numbers of a value, in row-major order. They live as long as the job.
typedef LIST_OF(Lane) Lanes;
typedef LIST_OF(Lanes) LanesList;

typedef struct {
  const Module *module;
  GHashTable *values; ///< The Lanes of each value of the present call.
  MlirOperation op;   ///< The one that is being encoded.
  Term reached;       ///< When control comes to it.
  Term undefined;     ///< When the behaviour so far is undefined.
  Culprit culprit;    ///< The op that made that ALWAYS.
  /// When upstream's passes and the definitions disagree about the run, so it can refute nothing.
  /// That is ALWAYS with floats, whose ops leave a pass some freedom.
  Term disputed;
  IndexRange indices; ///< What upstream's passes assume, given the ops so far.
  bool is_reference;
  int variables; ///< How many the arguments have. The next holds a bit for each free choice.
  int choices, work, depth;
  const char *obstacle; ///< Why there is no encoding.
} Encoder;

/// These set the obstacle, and return false.
G_GNUC_PRINTF(2, 3) bool encoder_refuse(Encoder *encoder, const char *format, ...);
bool encoder_refuse_op(Encoder *encoder);

/// Counts work, and refuses a function that takes too much.
bool encoder_spend(Encoder *encoder, int work);
/// A condition that may be true or false, whatever the arguments are.
Term encoder_free_choice(Encoder *encoder);

/// An i0 is held as one bit, which is always 0.
bool type_is_i0(MlirType type);
/// A long or scalable vector or tensor is held as one lane, which stands for any. So only ops that
/// treat all lanes alike may touch it.
bool type_is_sampled(MlirType type);
/// The width of a type's numbers, and how many it has. It refuses any other type.
bool encoder_measure(Encoder *encoder, MlirType type, int *width, int *count);
/// The same for a result of the present op, whose type is known to do.
int encoder_result_width(Encoder *encoder, int position);
/// Gives that result new lanes, which are poison until they are filled.
Lanes encoder_result(Encoder *encoder, int position);
void encoder_bind(const Encoder *encoder, MlirValue value, Lanes lanes);
Lanes encoder_operand(const Encoder *encoder, MlirOperation op, int position);

void encoder_undefined_if(Encoder *encoder, Term condition, const char *problem);
void encoder_disputed_if(Encoder *encoder, Term condition);

static inline Lane lane_of(Term value) {
  return (Lane){.value = value, .poison = NEVER};
}
/// A value that is poison if either of two others is.
Lane lane_from(Term value, Lane left, Lane right);
Lane lane_poison_if(const Encoder *encoder, Lane lane, Term condition, const char *problem);
Lane lane_choose(Term condition, Lane then, Lane otherwise);

/// One element of a dense attribute of integers or floats.
Term dense_term(MlirAttribute dense, int width, int index);
/// The case of an enum attribute, from its text.
char *op_enum(MlirOperation op, const char *attribute);

#endif
