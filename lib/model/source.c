#include "lib/model/source.h"

Source *source_new(const char *name, GBytes *bytes) {
  Source *source = g_new0(Source, 1);
  source->references = 1;
  source->name = g_strdup(name);
  source->bytes = bytes;
  return source;
}

Source *source_from_text(const char *name, Span text) {
  return source_new(name, span_to_bytes(text));
}

Source *source_derive(const Source *origin, const char *name, Span text) {
  Source *source = source_from_text(name, text);
  source->path = g_strdup(origin->path);
  source->choice = origin->choice;
  source->settings = json_incref(origin->settings);
  return source;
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
  json_decref(source->settings);
  g_clear_pointer(&source->dumps, g_array_unref);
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
