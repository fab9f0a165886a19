#include "lib/pipeline/source.h"

#include "lib/pipeline/step.h"

Source *source_new(const char *name, GBytes *bytes) {
  Source *source = g_new0(Source, 1);
  static guint64 serial;
  source->references = 1;

  source->serial = ++serial;
  source->name = g_strdup(name);
  source->bytes = bytes;
  return source;
}

Source *source_from_text(const char *name, Span text) {
  return source_new(name, span_to_bytes(text));
}

Source *source_derive(const Source *parent, const char *name, Span text, const GPtrArray *steps,
                      int count) {
  Source *source = source_from_text(name, text);
  source->path = g_strdup(parent->path);
  source->choice = parent->choice;
  source->tool_flags = g_strdupv(parent->tool_flags);
  source->is_handed_over = parent->is_handed_over;
  source->program = parent->program;
  if (parent->is_handed_over || parent->program)
    source->backend = parent->backend;
  source->settings = json_incref(parent->settings);
  source->origin = source_ref(source_as_loaded(parent));
  source->absorbed = steps_new();
  if (parent->absorbed)
    steps_append(source->absorbed, parent->absorbed);
  for (int i = 0; i < count; i++)
    g_ptr_array_add(source->absorbed, step_ref(steps->pdata[i]));
  return source;
}

static gboolean have_same_name(gconstpointer a, gconstpointer b) {
  return span_equal((Span){a, strcspn(a, "=")}, (Span){b, strcspn(b, "=")});
}

Source *source_with_tool_flags(const Source *source, const GPtrArray *flags) {
  Source *copy = source_new(source->name, g_bytes_ref(source->bytes));
  copy->path = g_strdup(source->path);
  copy->file = source->file ? g_bytes_ref(source->file) : NULL;
  copy->choice = source->choice;
  copy->run_line = g_strdup(source->run_line);
  copy->settings = json_incref(source->settings);
  copy->backend = source->backend;
  copy->is_from_pipe = source->is_from_pipe;
  copy->stamp = g_strdup(source->stamp);
  copy->origin = source->origin ? source_ref(source->origin) : NULL;
  copy->absorbed = source->absorbed ? g_ptr_array_ref(source->absorbed) : NULL;

  // A flag takes the place of an earlier one of its name.
  g_autoptr(GStrvBuilder) all = g_strv_builder_new();
  EACH_STRING (old, source->tool_flags)
    if (!g_ptr_array_find_with_equal_func((GPtrArray *)flags, old, have_same_name, NULL))
      g_strv_builder_add(all, old);
  EACH (const char, flag, flags)
    g_strv_builder_add(all, flag);
  copy->tool_flags = g_strv_builder_end(all);
  return copy;
}

Source *source_ref(const Source *source) {
  ((Source *)source)->references++;
  return (Source *)source;
}

void source_unref(Source *source) {
  if (--source->references)
    return;
  g_free(source->name);
  g_free(source->path);
  g_bytes_unref(source->bytes);
  g_clear_pointer(&source->file, g_bytes_unref);
  g_free(source->run_line);
  g_strfreev(source->tool_flags);
  g_free(source->stamp);
  g_clear_pointer(&source->resources, g_hash_table_unref);
  g_clear_pointer(&source->origin, source_unref);
  g_clear_pointer(&source->absorbed, g_ptr_array_unref);
  json_decref(source->settings);
  if (source->provided)
    source->free_provided(source->provided);
  g_free(source);
}

bool source_equal(const Source *a, const Source *b) {
  return a && b && strcmp(a->name, b->name) == 0 && g_strcmp0(a->path, b->path) == 0 &&
         g_strcmp0(a->run_line, b->run_line) == 0 && a->choice.chunk == b->choice.chunk &&
         a->choice.run == b->choice.run && a->choice.log == b->choice.log &&
         g_bytes_equal(a->bytes, b->bytes) &&
         (!a->choice.chunk || (a->file && b->file && g_bytes_equal(a->file, b->file)));
}

bool source_is_bytecode(const Source *source) {
  return span_starts_with(span_of_bytes(source->bytes), "ML\xefR");
}
