// What the parts of `export html` share.
#ifndef MLIRSH_EXPORT_HTML_PAGE_H
#define MLIRSH_EXPORT_HTML_PAGE_H

#include "lib/session/place_diff.h"

/// Only a small step is run again to look into it, so a model's page stays light and quick.
enum { SMALL_IR_OPS = 1000, SMALL_SOURCE_BYTES = 1 << 20 };
#define SMALL_IR "IR of at most 1,000 ops, from a source of at most 1 MiB"

typedef struct {
  Session *session;
  GString *out;
  GString *stored; ///< The elements that hold compressed texts.
  PrintRequest print;
  const GArray *rows;        ///< StepRows.
  const GPtrArray *censuses; ///< From step 0 on.
  int known;                 ///< The last step that has a result.
  json_t *lineage;
  int rewrites_shown;
  int rows_shown; ///< Of the diffs of whole steps.
} Page;

static inline const Census *page_census(const Page *page, int step) {
  return page->censuses->pdata[step];
}
static inline bool page_is_large(const Page *page, int step) {
  return g_bytes_get_size(page->session->plan->source->bytes) > SMALL_SOURCE_BYTES ||
         (step <= page->known && page_census(page, step)->total > SMALL_IR_OPS);
}
/// Such as "unchanged".
const char *page_effect(const Page *page, int step);

void html_append_overview(const Page *page);

/// Keeps a text for reader.js. That of a step has all of its diff, with a sign before each line.
void html_store(const Page *page, const char *name, Span text);
void html_store_step(const Page *page, int step, const Diff *diff);

/// Any bytes, as the text of an element.
void html_append_text(GString *out, Span text);
/// `place` is how the `diff` command names it. Rows say which line of which step they are, unless
/// `followed_step` is 0.
void html_append_diff(Page *page, const Comparison *comparison, const char *place,
                      int followed_step);

/// The rewrites of a step with their diffs, or a note on why they are not there.
bool html_append_rewrites(Page *page, int step, GError **error);

/// What lineage.js reads. A step whose ops cannot be followed is left out of it.
json_t *html_lineage(const Page *page, GError **error);
bool html_follows(const Page *page, int step);
/// Says that ops can be clicked, and in which steps they cannot.
void html_append_lineage_note(const Page *page);

#endif
