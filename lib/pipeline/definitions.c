#include "lib/pipeline/definitions.h"

#include "lib/pipeline/parameters.h"

PassEntry *definition_new(const char *name, PassOrigin origin, const char *body, const char *path) {
  static unsigned serial;
  PassEntry *entry = g_rc_box_new0(PassEntry);
  entry->name = g_strdup(name);
  entry->origin = origin;
  entry->is_pipeline = origin == PASS_DEFINED_PIPELINE;
  entry->body = g_strdup(body);
  entry->path = g_strdup(path);
  if (origin != PASS_DEFINED_PROGRAM) // There `${...}` is for the system's shell.
    entry->options = parameters_as_options(body);
  entry->serial = ++serial;
  entry->description =
      origin == PASS_DEFINED_SCRIPT
          ? g_strdup_printf("Defined as < %s", path ?: "a here-document")
          : g_strdup_printf("Defined as %s%s", entry->is_pipeline ? "" : "! ", body);
  return entry;
}

void definition_unref(PassEntry *definition) {
  g_rc_box_release_full(definition, (GDestroyNotify)pass_entry_clear);
}

Definitions *definitions_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)definition_unref);
}

const PassEntry *definitions_find(const Definitions *definitions, const char *name) {
  EACH (const PassEntry, entry, definitions)
    if (strcmp(entry->name, name) == 0)
      return entry;
  return NULL;
}

Definitions *definitions_with(const Definitions *definitions, const PassEntry *definition) {
  Definitions *result = definitions_new();
  EACH (PassEntry, entry, definitions)
    if (strcmp(entry->name, definition->name) != 0)
      g_ptr_array_add(result, g_rc_box_acquire(entry));
  g_ptr_array_add(result, g_rc_box_acquire((PassEntry *)definition));
  return result;
}
