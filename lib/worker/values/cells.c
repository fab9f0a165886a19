#include "lib/worker/values/cells.h"

#include <math.h>

#include "lib/protocol/shared.h"

Cells cells_like(const Value *value) {
  Cells cells = {.width = element_width(&value->element)};
  for (int i = 0; i < value->rank; i++)
    LIST_APPEND(cells.sizes, (int)value_sizes(value)[i]);
  EACH_ITEM (word, value->layout)
    LIST_APPEND(cells.layout, *word);
  size_t size = value_cell_count(value) * cells.width;
  cells.numbers = (Span){g_malloc0(size), size};
  return cells;
}

Cells cells_of(const Value *value) {
  Cells cells = cells_like(value);
  value_read(value, (char *)cells.numbers.data);
  return cells;
}

void cells_clear(Cells *cells) {
  g_free(cells->sizes.at);
  g_free(cells->layout.at);
  g_free((char *)cells->numbers.data);
  g_free((char *)cells->uncertainty.data);
  *cells = (Cells){0};
}

static bool share(Span *bytes) {
  g_autofree char *own = (char *)bytes->data;
  *bytes = shared_copy(*bytes);
  return bytes->data;
}

bool cells_share(Cells *cells, GError **error) {
  return (share(&cells->numbers) && share(&cells->uncertainty)) ||
         fail(error, FAILURE_MEMORY,
              "there is no room for the numbers of the arguments and results");
}

// An uncertainty is a double beside numbers of 8 bytes, and otherwise a float.

double cells_uncertainty(const Cells *cells, int64_t index) {
  const void *all = cells->uncertainty.data;
  if (!cells->uncertainty.length)
    return 0;
  return cells->width == sizeof(double) ? ((const double *)all)[index]
                                        : ((const float *)all)[index];
}

void cells_raise_uncertainty(Cells *cells, int64_t index, double uncertainty) {
  if (uncertainty <= cells_uncertainty(cells, index))
    return;
  size_t size = cells_count(cells) * MAX((size_t)cells->width, sizeof(float));
  if (!size)
    return;
  if (!cells->uncertainty.length)
    cells->uncertainty = (Span){g_malloc0(size), size};
  void *all = (char *)cells->uncertainty.data;
  if (cells->width == sizeof(double))
    ((double *)all)[index] = uncertainty;
  else
    ((float *)all)[index] = fmaxf((float)uncertainty, FLT_TRUE_MIN);
}
