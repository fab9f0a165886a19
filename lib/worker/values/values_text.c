// The part of values.h that turns values into text.
#include "lib/worker/ir/walk.h"
#include "lib/worker/values/values.h"

enum { MOST_AT_EACH_END = 3 };

/// Appends the place of an element, as "[1, 2]", among the levels from `first` to before `end`.
static void append_place(GString *text, const Value *value, int first, int end, int64_t index) {
  gssize start = (gssize)text->len;
  for (int level = end - 1; level >= first; level--) {
    g_autofree char *part =
        g_strdup_printf("%s%" G_GINT64_FORMAT "%s", level == first ? "[" : ", ",
                        index % value_extent(value, level), level == end - 1 ? "]" : "");
    g_string_insert(text, start, part);
    index /= value_extent(value, level);
  }
}

char *value_cell_name(const Value *value, int64_t index) {
  GString *text = g_string_new(NULL);
  int64_t each = value->item.rows * value->item.lanes;
  append_place(text, value, 0, value->rank, index / each);
  append_place(text, value, MAX(value->rank, 0), value_depth(value), index % each);
  if (value->item.is_complex)
    g_string_append(text, index % 2 ? ".im" : ".re");
  return g_string_free(text, false);
}

typedef struct {
  GString *text;
  const Value *value;
  bool exact;
  int64_t kept; ///< At each end of a dimension.
} Writer;

static void append_cell(const Writer *writer, int64_t index) {
  element_append(writer->text, &writer->value->element, value_cell(writer->value, index),
                 writer->exact);
}

/// Appends the list or number that is the `index`th of its level.
static void append_level(const Writer *writer, int level, int64_t index) {
  GString *text = writer->text;
  if (level < value_depth(writer->value)) {
    int64_t extent = value_extent(writer->value, level);
    for (int64_t i = 0; i < extent; i++) {
      g_string_append(text, i ? ", " : "[");
      if (i == writer->kept && extent - i > writer->kept) {
        g_string_append(text, "..., ");
        i = extent - writer->kept;
      }
      append_level(writer, level + 1, index * extent + i);
    }
    g_string_append_c(text, ']');
  } else if (writer->value->item.is_complex) {
    g_string_append_c(text, '(');
    append_cell(writer, 2 * index);
    g_string_append(text, ", ");
    append_cell(writer, 2 * index + 1);
    g_string_append_c(text, ')');
  } else {
    append_cell(writer, index);
  }
}

static int64_t cells_shown(const Value *value, int64_t kept) {
  int64_t count = value->item.is_complex ? 2 : 1;
  for (int level = 0; level < value_depth(value); level++)
    count *= MIN(value_extent(value, level), 2 * kept);
  return count;
}

char *value_text_elided(const Value *value, bool exact, int64_t most_cells) {
  Writer writer = {g_string_new(NULL), value, exact, INT64_MAX};
  if (value_cell_count(value) > most_cells) {
    writer.kept = MOST_AT_EACH_END;
    while (writer.kept > 1 && cells_shown(value, writer.kept) > most_cells)
      writer.kept--;
  }
  if (value_cell_count(value))
    append_level(&writer, 0, 0);
  if (value->rank >= 0 || value->item.rank >= 0) {
    g_autofree char *type = value_type_text(value);
    g_string_append_printf(g_string_prepend(writer.text, "dense<"), "> : %s", type);
  }
  return g_string_free(writer.text, false);
}

char *value_text(const Value *value, bool exact) {
  return value_text_elided(value, exact, INT64_MAX);
}
