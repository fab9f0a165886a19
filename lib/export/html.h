// What the parts of `export html` share.
#ifndef MLIRSH_EXPORT_HTML_H
#define MLIRSH_EXPORT_HTML_H

#include "lib/session/place_diff.h"

/// Only a small step is run again to look into it, so a model's page stays light and quick.
enum { SMALL_IR_OPS = 1000, SMALL_SOURCE_BYTES = 1 << 20 };
#define SMALL_IR "IR of at most 1,000 ops, from a source of at most 1 MiB"

typedef struct {
  bool is_large;
  bool changed;
} StepFacts;

typedef struct {
  Session *session;
  GString *out;
  PrintRequest print;
  int known;              ///< The last step that has a result.
  const StepFacts *facts; ///< Of each step of the plan; zeros for one that has no result.
  json_t *lineage;
  int rewrites_shown;
} Page;

/// Any bytes, as the text of an element.
void html_append_text(GString *out, Span text);
/// `place` is how the `diff` command names it. Rows say which line of which step they are, unless
/// `followed_step` is 0.
void html_append_diff(GString *out, const Comparison *comparison, const char *place,
                      int followed_step);

/// The rewrites of a step with their diffs, or a note on why they are not there.
bool html_append_rewrites(Page *page, int step, GError **error);

/// What html_page.js reads. A step whose ops cannot be followed is left out of it.
json_t *html_lineage(const Page *page, GError **error);
bool html_follows(const Page *page, int step);
/// Says that ops can be clicked, and in which steps they cannot.
void html_append_lineage_note(const Page *page);

#endif
