// The search for inputs: sizes and integers that fit a function, and numbers that tell two versions
// apart.
#ifndef MLIRSH_WORKER_CHECK_INPUTS_H
#define MLIRSH_WORKER_CHECK_INPUTS_H

#include "lib/worker/values/frame.h"

typedef struct InputSearch InputSearch;

/// `literals` fix the first arguments, as far as they go. It lives as long as the job.
InputSearch *input_search_new(Frame *frame, const Hints *hints, const char *const *literals,
                              const Settings *settings, GError **error);

/// Whether there is only one input to try.
bool input_search_is_fixed(const InputSearch *search);

/// The next input. Until one has been accepted, they are plain ones of various sizes.
CellsList input_search_next(InputSearch *search);

/// Tells it of an input that fits, which it then varies. That must stay alive.
void input_search_accept(InputSearch *search, CellsList input);

#endif
