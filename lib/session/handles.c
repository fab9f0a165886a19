#include "lib/session/handles.h"

#include "lib/pipeline/host.h"
#include "lib/protocol/slice.h"
#include "lib/support/file.h"
#include "lib/support/regex.h"

static GBytes *script_text(const Plan *plan, const char *file) {
  if (strcmp(file, plan->source->name) == 0)
    return g_bytes_ref(plan->source->bytes);
  EACH (const PassEntry, entry, plan->definitions)
    if (entry->origin == PASS_DEFINED_SCRIPT &&
        (g_strcmp0(entry->path, file) == 0 || strcmp(entry->name, file) == 0))
      return span_to_bytes(span_of(entry->body));
  return host_config()->sandboxed || !g_file_test(file, G_FILE_TEST_IS_REGULAR)
             ? NULL
             : file_read(file, NULL);
}

/// MLIR keeps no names. An argument's location is that of its name, and an op's follows the `=`.
static char *name_of(const Plan *plan, const Handle *handle) {
  enum { LONGEST_NAMES = 1000 };
  g_autoptr(GBytes) bytes = script_text(plan, handle->file);
  Span text = bytes ? span_of_bytes(bytes) : span_of(""),
       line = span_lines(text, handle->line, handle->line);
  if (handle->column < 1 || (size_t)handle->column > line.length)
    return NULL;
  const char *place = line.data + handle->column - 1;
  if (!handle->result.given)
    return g_strndup(place, strcspn(place, ": \t\n"));
  Span before = span_between(place - MIN(place - text.data, LONGEST_NAMES), place);
  g_autofree char *list =
      regex_capture("(%[-\\w$.]+(:\\d+)?\\s*,\\s*)*%[-\\w$.]+(:\\d+)?(?=\\s*=\\s*$)", before, 0);
  g_auto(GStrv) groups = g_strsplit(list ?: "", ",", -1);
  int left = handle->result.value;
  for (char **group = groups; *group; group++) {
    const char *name = g_strstrip(*group), *colon = strchr(name, ':');
    int count = 1;
    if (colon)
      text_to_int(colon + 1, 1, G_MAXINT, &count);
    if (left < count)
      return colon ? g_strdup_printf("%.*s#%d", (int)(colon - name), name, left) : g_strdup(name);
    left -= count;
  }
  return NULL;
}

/// A sequence may have the name of one that includes it, and the innermost is taken.
static const Handle *find_handle(const Plan *plan, HandleList handles, const char *wanted,
                                 GPtrArray *names) {
  const Handle *found = NULL;
  g_autofree char *first = g_strconcat(wanted, "#0", NULL);
  EACH_ITEM (handle, handles) {
    char *name = name_of(plan, handle);
    if (name && (strcmp(name, wanted) == 0 || strcmp(name, first) == 0))
      found = handle;
    if (name)
      g_ptr_array_add(names, name);
  }
  return found;
}

Matches *place_handle_ops(Session *session, Place place, const PrintStyle *style, const char *name,
                          GError **error) {
  if (!backend_require(plan_backend(place.plan), CAN_USE_DIALECTS, "inspecting a handle", error))
    return NULL;
  g_auto(Reply) reply = {0};
  if (place.step) {
    g_autoptr(Slice) slice = slice_new(place.plan, place.step - 1, place.step);
    slice->one_thread = true;
    g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "following the handles:", 0);
    if (!engine_ask(
            session->engine,
            &QUESTION(handles, place.plan, place.step - 1, &(HandlesRequest){*style, slice}),
            &reply, error))
      return NULL;
  }
  g_autoptr(GPtrArray) names = texts_new();
  const Handle *handle =
      reply.record ? find_handle(place.plan, REPLY(handles, &reply)->each, name, names) : NULL;
  if (handle)
    return record_copy(Matches_type(), &(Matches){handle->ops});
  g_ptr_array_sort(names, text_compare);
  g_autofree char *list = g_strjoinv(", ", (char **)texts_of(names));
  if (names->len)
    fail(error, FAILURE_USAGE,
         "%s is not yet defined there, or has been consumed; the valid handles are %s", name, list);
  else
    fail(error, FAILURE_USAGE,
         "no transform script is running there; `rewrites` lists the places N.K of one");
  return NULL;
}
