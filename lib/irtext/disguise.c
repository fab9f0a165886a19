#include "lib/irtext/disguise.h"

#define DISGUISE "!mlirsh_opaque."

void disguise_remove(GString *text) {
  g_string_replace(text, DISGUISE, "", 0);
}

GBytes *disguise_types(Span generic) {
  g_autoptr(GRegex) holder =
      g_regex_new("(?(DEFINE)(?<plain>[^<>!#]|#map|<(?&plain)*+>))"
                  "(?:(?<![-\\w.!#$])|(?<=[0-9?]x))(?:memref|vector)<(?=(?:(?&plain)|<)*+[!#])",
                  G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  char *text =
      g_regex_replace(holder, generic.data, (gssize)generic.length, 0, DISGUISE "\\0", 0, NULL)
          ?: span_copy(generic);
  return g_bytes_new_take(text, strlen(text));
}
