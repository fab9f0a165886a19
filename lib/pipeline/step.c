#include "lib/pipeline/step.h"

#include "lib/pipeline/scanner.h"

static void step_clear(Step *step) {
  g_strfreev(step->nest);
  g_free(step->name);
  g_free(step->options);
  g_clear_pointer(&step->group, g_ptr_array_unref);
  g_free(step->leaf);
  g_free(step->text);
}

Step *step_ref(const Step *step) {
  return g_rc_box_acquire((Step *)step);
}

void step_unref(Step *step) {
  g_rc_box_release_full(step, (GDestroyNotify)step_clear);
}

static void append_step(GString *out, const Step *step, int open_depth) {
  EACH_STRING (op, step->nest + open_depth)
    g_string_append_printf(out, "%s(", op);
  g_string_append(out, step->leaf);
}

static void close_nests(GString *out, const Step *step, int depth_to_keep) {
  for (int depth = (int)g_strv_length(step->nest); depth > depth_to_keep; depth--)
    g_string_append_c(out, ')');
}

Step *step_new(const char *const *nest, const char *name, const char *options, GPtrArray *group) {
  Step *step = g_rc_box_new0(Step);
  step->nest = nest ? g_strdupv((char **)nest) : g_new0(char *, 1);
  step->name = g_strdup(name);
  step->options = g_strdup(options ?: "");
  step->group = group ? g_ptr_array_ref(group) : NULL;
  if (group)
    step->leaf = steps_print(group, ANY_OP);
  else
    step->leaf = *step->options ? g_strdup_printf("%s{%s}", name, options) : g_strdup(name);
  GString *text = g_string_new(NULL);
  append_step(text, step, 0);
  close_nests(text, step, 0);
  step->text = g_string_free(text, false);
  return step;
}

Step *step_nested(const Step *step, const char *const *outer, const char *const *inner) {
  g_autoptr(GPtrArray) nest = g_ptr_array_new();
  EACH_STRING (op, outer)
    g_ptr_array_add(nest, (gpointer)op);
  EACH_STRING (op, inner)
    g_ptr_array_add(nest, (gpointer)op);
  g_ptr_array_add(nest, NULL);
  return step_new((const char *const *)nest->pdata, step->name, step->options, step->group);
}

Step *step_with_option(const Step *step, const char *name, const char *value) {
  g_autoptr(GString) options = g_string_new(NULL);
  Span rest = span_of(step->options), old_name, old_value;
  while (options_next(&rest, &old_name, &old_value))
    if (!span_is(old_name, name))
      g_string_append_printf(options, "%.*s ",
                             SPAN_ARGS(span_between(old_name.data, span_end(old_value))));
  if (*value)
    g_string_append_printf(options, "%s=%s", name, value);
  return step_new((const char *const *)step->nest, step->name, g_strchomp(options->str), NULL);
}

Step *step_partial(const Step *step, int stop) {
  Step *partial = step_new((const char *const *)step->nest, step->name, step->options, step->group);
  partial->stop = stop;
  return partial;
}

int step_shared_depth(const Step *a, const Step *b) {
  int depth = 0;
  while (a->nest[depth] && g_strcmp0(a->nest[depth], b->nest[depth]) == 0)
    depth++;
  return depth;
}

GPtrArray *steps_new(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)step_unref);
}

GPtrArray *steps_of(const Step *only) {
  GPtrArray *steps = steps_new();
  g_ptr_array_add(steps, step_ref(only));
  return steps;
}

void steps_append(GPtrArray *steps, const GPtrArray *more) {
  EACH (const Step, step, more)
    g_ptr_array_add(steps, step_ref(step));
}

char *steps_print(const GPtrArray *steps, const char *root) {
  GString *out = g_string_new(NULL);
  if (root)
    g_string_append_printf(out, "%s(", root);
  const Step *previous = NULL;
  EACH (const Step, step, steps) {
    int shared = previous ? step_shared_depth(previous, step) : 0;
    if (previous) {
      close_nests(out, previous, shared);
      g_string_append_c(out, ',');
    }
    append_step(out, step, shared);
    previous = step;
  }
  if (previous)
    close_nests(out, previous, 0);
  if (root)
    g_string_append_c(out, ')');
  return g_string_free(out, false);
}

bool options_next(Span *rest, Span *name, Span *value) {
  *rest = span_trim(*rest);
  if (!rest->length)
    return false;
  const char *at = rest->data, *end = span_end(*rest);
  while (at < end && *at != '=' && !g_ascii_isspace(*at))
    at++;
  *name = span_between(rest->data, at);
  if (at < end && *at == '=')
    at++;
  Scanner scanner = {.rest = span_between(at, end), .rules = SCAN_QUOTES};
  *value = span_between(at, scanner_next_space(&scanner) ?: end);
  *rest = span_between(span_end(*value), end);
  return true;
}

Span option_unquote(Span value) {
  if (value.length >= 2 && strchr("\"'{", value.data[0]))
    return span_trim((Span){value.data + 1, value.length - 2});
  return value;
}

Step *step_under_path(const Step *step, const char *path) {
  g_auto(GStrv) nest = g_strsplit(path, "/", -1);
  return step_nested(step, (const char *const *)nest, NULL);
}
