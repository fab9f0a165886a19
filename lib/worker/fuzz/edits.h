// Random edits of a program. They need not leave it valid: the verifier is asked afterwards.
#ifndef MLIRSH_WORKER_FUZZ_EDITS_H
#define MLIRSH_WORKER_FUZZ_EDITS_H

#include "lib/worker/ir/walk.h"

typedef struct {
  GRand *chance;
  GPtrArray *ops;    ///< The names that an op may get.
  const char *whole; ///< All of the module that was loaded, in generic form.
} Editor;

/// From 0 to `count` - 1.
static inline int editor_pick(const Editor *editor, size_t count) {
  return g_rand_int_range(editor->chance, 0, (int)count);
}

/// Changes which values the ops use.
void edit_uses(const Editor *editor, MlirOperation module);

/// Changes a number, a type, a keyword or an op's name. Generic form lets that work in any dialect.
void edit_text(const Editor *editor, GString *text);

#endif
