#include "lib/pipeline/resolve.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/parameters.h"
#include "lib/support/error.h"
#include "lib/support/json.h"

typedef struct {
  const char *text;
  bool any_dialect;
  GPtrArray *notes;
  GError **error;
} Resolver;

/// Where a word stands in the user's text, at or after `from`.
static size_t locate(const Resolver *resolver, size_t from, Span word) {
  const char *start = resolver->text + from;
  const char *found = memmem(start, strlen(start), word.data, word.length);
  return found ? (size_t)(found - resolver->text) : from;
}

bool resolve_anchor(const char *op, const char *text, size_t offset, bool any_dialect,
                    GError **error) {
  if (g_strv_contains(STRINGS(MODULE_OP, "func.func", ANY_OP), op))
    return true;
  if (catalog_find(op))
    return fail_at(error, text, offset, strlen(op),
                   "'%s' is a pass, not an op; its options go in braces, as in %s{name=value}", op,
                   op);
  g_autoptr(GPtrArray) ops = catalog_anchor_ops(op);
  if (ops ? g_ptr_array_find_with_equal_func(ops, op, g_str_equal, NULL)
          : any_dialect && strchr(op, '.'))
    return true;
  if (!ops) {
    EACH_STRING (common, STRINGS("gpu.", "llvm.", "spirv."))
      g_ptr_array_unref(catalog_anchor_ops(common));
    ops = catalog_anchor_ops("func.");
  }
  g_autofree char *qualified =
      g_strconcat(strcmp(op, "module") == 0 ? "builtin." : "func.", op, NULL);
  g_autofree char *hint = text_did_you_mean(
      g_ptr_array_find_with_equal_func(ops, qualified, g_str_equal, NULL) ? qualified : op, ops);
  return fail_at(error, text, offset, strlen(op), "'%s' is not an op that passes can run on%s", op,
                 hint);
}

static bool check_value(const Resolver *resolver, const PassOption *option, Span value,
                        size_t offset) {
  g_autofree char *text = span_copy(option_unquote(value));
  if (strstr(text, "${")) // A definition's parameter, which is judged once it has a value.
    return true;
  if (*text && !g_ascii_isdigit(text[strspn(text, "-+ {\"'")]) &&
      g_strv_contains(STRINGS("int", "uint", "long", "ulong"), option->type))
    return fail_at(resolver->error, resolver->text, offset, value.length,
                   "'%s' is not a value of option '%s', which takes a whole number", text,
                   option->name);
  g_autoptr(GPtrArray) allowed = g_ptr_array_new_null_terminated(0, NULL, true);

  if (strcmp(option->type, "bool") == 0) {
    if (g_strv_contains(STRINGS("", "true", "false", "1", "0", "True", "False", "TRUE", "FALSE"),
                        text))
      return true;
    g_ptr_array_add(allowed, "true");
    g_ptr_array_add(allowed, "false");
  } else {
    const char *name = NULL;
    json_t *help = NULL;
    json_object_foreach (option->values, name, help)
      g_ptr_array_add(allowed, (gpointer)name);
    // MLIR itself judges ranges, strings and lists.
    if (!allowed->len || !*text || strchr(text, ',') || json_object_get(option->values, text))
      return true;
  }
  g_autofree char *list = g_strjoinv(", ", (char **)allowed->pdata);
  g_autofree char *hint = text_did_you_mean(text, allowed);
  return fail_at(resolver->error, resolver->text, offset, value.length,
                 "'%s' is not a value of option '%s', which takes %s%s", text, option->name, list,
                 hint);
}

static bool refuse_option(const Resolver *resolver, const PassEntry *entry, Span name,
                          size_t offset) {
  g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
  const GPtrArray *options = catalog_options(entry);
  EACH (const PassOption, option, options)
    g_ptr_array_add(names, option->name);
  g_autofree char *word = span_copy(name);
  g_autofree char *hint = text_did_you_mean(word, names);
  g_autofree char *list = names->len ? g_strjoinv(", ", (char **)names->pdata) : NULL;
  fail_at(resolver->error, resolver->text, offset, name.length, "%s has no option '%s'%s",
          entry->name, word, hint);
  failure_advise(resolver->error, "%s%s", list ? "its options are " : "it takes no options",
                 list ?: "");
  return false;
}

static bool check_options(const Resolver *resolver, const Step *step, const PassEntry *entry) {
  Span rest = span_of(step->options), name, value;
  size_t offset = step->offset + strlen(step->name);
  while (options_next(&rest, &name, &value)) {
    offset = locate(resolver, offset, span_between(name.data, span_end(value)));
    const PassOption *option = catalog_find_option(entry, name);
    if (!option)
      return refuse_option(resolver, entry, name, offset);
    if (!check_value(resolver, option, value, offset + (value.data - name.data)))
      return false;
  }
  return true;
}

bool resolve_options(const Step *step, GError **error) {
  const PassEntry *entry = catalog_find(step->name);
  if (step->group || !entry)
    return fail(error, FAILURE_USAGE, "%s takes no options", step->name);
  g_autoptr(GPtrArray) parsed = steps_parse(step->leaf, NULL, error);
  return parsed && check_options(&(Resolver){step->leaf, .error = error}, parsed->pdata[0], entry);
}

static Step *nest_pass(const Resolver *resolver, const Step *step, const PassEntry *entry,
                       const char *op, bool in_group) {
  if (in_group || catalog_runs_on(entry, op))
    return step_ref(step);
  const char *anchor = catalog_anchor(entry);
  if (strcmp(anchor, MODULE_OP) == 0 || g_str_has_suffix(op, ".func")) {
    fail_at(resolver->error, resolver->text, step->offset, strlen(step->name),
            "%s runs on %s, not on %s; move it out of %s(...)", step->name, anchor, op, op);
    return NULL;
  }
  const char *const *nest = (const char *const *)step->nest;
  Step *nested = NULL;
  if (strcmp(anchor, ANY_OP) == 0) {
    g_autoptr(GPtrArray) group = steps_new();
    g_ptr_array_add(group, step_nested(step, NULL, NULL));
    nested = step_new(nest, ANY_OP, NULL, group);
  } else {
    nested = step_nested(step, nest, STRINGS(anchor));
  }
  if (resolver->notes && memchr(resolver->text, '(', step->offset) &&
      (step->nest[0] || g_str_has_prefix(resolver->text, op)))
    g_ptr_array_add(resolver->notes, g_strdup_printf("%s does not run on %s, so it is nested as %s",
                                                     step->name, op, nested->text));
  return nested;
}

static GPtrArray *resolve_steps(const Resolver *resolver, const GPtrArray *steps, const char *root,
                                bool in_group);

static Step *resolve_step(const Resolver *resolver, const Step *step, const char *op,
                          bool in_group) {
  EACH_STRING (anchor, step->nest) {
    if (!resolve_anchor(anchor, resolver->text, locate(resolver, 0, span_of(anchor)),
                        resolver->any_dialect, resolver->error))
      return NULL;
    op = anchor;
    in_group = false;
  }
  if (step->group) {
    g_autoptr(GPtrArray) group = resolve_steps(resolver, step->group, ANY_OP, true);
    return group ? step_new((const char *const *)step->nest, ANY_OP, NULL, group) : NULL;
  }
  const PassEntry *entry = catalog_find(step->name);
  if (!entry) {
    g_autofree char *stem = g_strndup(step->name, strcspn(step->name, "="));
    g_autofree char *hint = catalog_did_you_mean(stem);
    fail_at(resolver->error, resolver->text, step->offset, strlen(step->name),
            "unknown pass '%.80s'%s", step->name, hint);
    return NULL;
  }
  return check_options(resolver, step, entry) ? nest_pass(resolver, step, entry, op, in_group)
                                              : NULL;
}

static GPtrArray *resolve_steps(const Resolver *resolver, const GPtrArray *steps, const char *root,
                                bool in_group) {
  g_autoptr(GPtrArray) resolved = steps_new();
  EACH (const Step, step, steps) {
    Step *result = resolve_step(resolver, step, root, in_group);
    if (!result)
      return NULL;
    g_ptr_array_add(resolved, result);
  }
  return g_steal_pointer(&resolved);
}

/// Whether a member of `any(...)` makes sense only if that is the root, as it is for mlir-opt.
static bool is_for_the_root(const Step *member) {
  const PassEntry *entry = catalog_find(member->name);
  if (step_is_nested(member) || !entry || (entry->is_pipeline && !pass_is_defined(entry)))
    return true;
  // These take any op, and fail on one that is no symbol table.
  return strcmp(catalog_anchor(entry), MODULE_OP) == 0 ||
         g_strv_contains(STRINGS("inline", "symbol-dce", "symbol-privatize"), member->name);
}

/// A text that is all one `any(...)` is a group of passes on the ops inside the root, unless its
/// members show that it is the root itself.
static GPtrArray *parse_under_root(const char *text, const char *root, GError **error) {
  g_autoptr(GPtrArray) steps = steps_parse(text, root, error);
  const Step *only = steps && steps->len == 1 ? steps->pdata[0] : NULL;
  if (only && only->group && strcmp(root, ANY_OP) != 0 && only->offset == strspn(text, " \t\n"))
    EACH (const Step, member, only->group)
      if (is_for_the_root(member))
        return g_ptr_array_ref(only->group);
  return g_steal_pointer(&steps);
}

GPtrArray *resolve_pipeline(const char *text, const char *root, bool any_dialect, GPtrArray *notes,
                            GError **error) {
  g_autoptr(GPtrArray) steps = parse_under_root(text, root, error);
  Resolver resolver = {.text = text, .any_dialect = any_dialect, .notes = notes, .error = error};
  // A root of `any` still runs on the module.
  return steps
             ? resolve_steps(&resolver, steps, strcmp(root, ANY_OP) == 0 ? MODULE_OP : root, false)
             : NULL;
}

/// A step of a defined pipeline, with the options that the pipeline was given.
static Step *fill_step(const Step *step, const char *body, const char *given) {
  g_autoptr(GPtrArray) group = step->group ? steps_new() : NULL;
  if (group)
    EACH (const Step, member, step->group)
      g_ptr_array_add(group, fill_step(member, body, given));
  g_autofree char *options = parameters_fill_pipeline(body, step->options, given);
  return step_new((const char *const *)step->nest, step->name, options, group);
}

void resolve_definitions(const Definitions *definitions, const Step *step, GPtrArray *steps) {
  const char *const *outer = (const char *const *)step->nest;
  if (step->group) {
    g_autoptr(GPtrArray) group = steps_new();
    EACH (const Step, member, step->group)
      resolve_definitions(definitions, member, group);
    g_ptr_array_add(steps, step_new(outer, ANY_OP, NULL, group));
    return;
  }
  const PassEntry *entry = catalog_find_with(definitions, step->name);
  if (!entry || entry->origin != PASS_DEFINED_PIPELINE) {
    g_ptr_array_add(steps, step_ref(step));
    return;
  }

  g_autoptr(GPtrArray) body = steps_parse(entry->body, NULL, NULL);
  guint depth = g_strv_length(step->nest);
  EACH (const Step, inner, body) {
    bool repeats = depth && g_strcmp0(step->nest[depth - 1], inner->nest[0]) == 0;
    g_autoptr(Step) placed = step_nested(inner, outer, (const char *const *)inner->nest + repeats);
    g_autoptr(Step) filled = fill_step(placed, entry->body, step->options);
    resolve_definitions(definitions, filled, steps);
  }
}

bool step_any_pass(const Step *step, bool (*visit)(const Step *pass, void *data), void *data) {
  if (!step->group)
    return visit(step, data);
  EACH (const Step, member, step->group)
    if (step_any_pass(member, visit, data))
      return true;
  return false;
}
