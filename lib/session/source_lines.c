#include "lib/session/source_lines.h"

#include "lib/support/file.h"

static bool names_source(const Source *source, const char *name) {
  g_autofree char *base = g_path_get_basename(source->name);
  return strcmp(name, base) == 0 || strcmp(name, source->name) == 0 ||
         (source->path && file_same(name, source->path));
}

/// The outermost op there, in preorder; -1 if there is none.
static int op_written_on(const OpLines *lines, int line) {
  for (int i = 0; i < lines->written.count; i++)
    if (lines->written.at[i] == line)
      return i;
  return -1;
}

static int heir_of(const OpParents *parents, int index) {
  int heir = -1;
  for (int i = 0; i < parents->ops.count; i++)
    if (parents->ops.at[i].index == index && (heir < 0 || !parents->ops.at[heir].is_kept))
      heir = i;
  return heir;
}

bool place_parse_line(Session *session, Place place, const PrintStyle *style, const char *text,
                      int *line, GError **error) {
  const char *colon = strrchr(text, ':');
  if (!text_to_int(colon ? colon + 1 : text, 0, G_MAXINT, line))
    return fail(error, FAILURE_USAGE, "LINE must be a whole number or FILE:LINE, not '%.40s'",
                text);
  if (!colon)
    return true;
  Engine *engine = session->engine;
  const Source *source = place.plan->source;
  g_autofree char *file = g_strndup(text, colon - text);
  if (!backend_require(plan_backend(place.plan), CAN_RUN_PASSES, "FILE:LINE", error))
    return false;
  if (!names_source(source, file))
    return fail(error, FAILURE_USAGE, "the module is from %s, and not from %s", source->name, file);
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "following the op:", 0);
  g_auto(Reply) first = {0};
  g_auto(Reply) parents = {0};
  g_auto(Reply) last = {0};
  if (!engine_ask(engine, &QUESTION(op_lines, place.plan, 0, style), &first, error))
    return false;
  int index = op_written_on(REPLY(op_lines, &first), *line);
  if (index < 0)
    return fail(error, FAILURE_USAGE, "no op has the location %s", text);
  g_autoptr(Slice) slice = slice_new(place.plan, 0, place.step);
  if (!engine_ask(engine, &QUESTION(op_lines, place.plan, place.step, style), &last, error) ||
      !engine_ask(engine, &QUESTION(op_parents, place.plan, 0, slice), &parents, error))
    return false;
  int heir = heir_of(REPLY(op_parents, &parents), index);
  OpReferenceList ops = REPLY(op_lines, &last)->ops;
  if (heir < 0 || heir >= ops.count || !ops.at[heir].line)
    return fail(error, FAILURE_USAGE,
                "nothing that is printed at step %d comes from the %s at %s; `blame %s` says what "
                "became of it",
                place.step, REPLY(op_lines, &first)->ops.at[index].op, text,
                REPLY(op_lines, &first)->ops.at[index].op);
  *line = ops.at[heir].line;
  return true;
}
