// The names that could replace the last word of a line.
#ifndef MLIRSH_COMPLETIONS_CANDIDATES_H
#define MLIRSH_COMPLETIONS_CANDIDATES_H

#include "lib/support/base.h"

typedef struct {
  char *text;
  char *description;
  char suffix; ///< What to type after it if it is the only one, or NUL.
} Candidate;

typedef struct {
  size_t start; ///< Where the word starts in the line.
  char *word;
  GPtrArray *list;
  bool inside; ///< No name starts with the word, so the list has those that contain it.
} Candidates;

/// For the word that runs from `start` to the end of `line`.
Candidates *candidates_new(const char *line, const char *start);
void candidates_free(Candidates *candidates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Candidates, candidates_free)

/// Keeps `text` if it fits the word. `description` may be null.
void candidates_offer(Candidates *candidates, const char *text, const char *description,
                      char suffix);

/// Sorts the list and drops what was offered twice.
Candidates *candidates_finish(Candidates *candidates);

#endif
