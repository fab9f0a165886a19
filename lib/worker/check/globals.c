#include "lib/worker/check/globals.h"

#include <xxhash.h>

#include "lib/worker/jit/repeatable.h"

enum { MOST_LISTED = 4096 };

static void append_number(const Variable *variable, const char *at, GString *out) {
  union {
    uint64_t bits;
    float single;
    double wide;
  } number = {0};
  memcpy(&number, at, variable->width);
  if (variable->is_float)
    g_string_append_printf(out, " %.16e",
                           variable->width == sizeof(float) ? number.single : number.wide);
  else
    g_string_append_printf(out, " %" G_GUINT64_FORMAT, number.bits);
}

Mark globals_describe(const char *const *names, GString *out) {
  Mark worst = MARK_FIXED;
  EACH_STRING (name, names) {
    const Variable *variable = repeatable_variable(name);
    if (!variable)
      continue;
    Mark mark = marks.are_stored ? marks_at(variable->start, variable->size) : MARK_FIXED;
    g_string_append_printf(out, "at the end, @%s holds", name);
    if (variable->width && variable->size / variable->width <= MOST_LISTED) {
      for (size_t offset = 0; offset < variable->size; offset += variable->width)
        append_number(variable, variable->start + offset, out);
    } else { // Another NaN or other rounding gives another hash, and that is no fault.
      g_string_append_printf(out, " bytes with the hash h%" G_GINT64_MODIFIER "x",
                             XXH3_64bits(variable->start, variable->size));
      mark = variable->is_float || mark ? MARK_UNKNOWN : mark;
    }
    g_string_append_c(out, '\n');
    worst = MAX(worst, MIN(mark, MARK_UNKNOWN));
  }
  return worst;
}
