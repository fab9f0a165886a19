#include "repl/view/op_view.h"

#include "lib/support/json.h"
#include "repl/view/output.h"

enum { LIST_LIMIT = 24 };

static void show_more(const json_t *list, const char *format) {
  if (json_array_size(list) > LIST_LIMIT)
    output_printf(STYLE_FAINT, format, json_array_size(list) - LIST_LIMIT);
}

static void show_value(const char *indent, const json_t *value) {
  output_printf(STYLE_VALUE, "%s%s", indent, json_get_string(value, "name"));
  output_printf(STYLE_TYPE, " : %s\n", json_get_string(value, "type"));
}

static void show_reference(const char *lead, const json_t *op) {
  output_printf(STYLE_PLAIN, "%s %s, line %d\n", lead, json_get_string(op, "op"),
                json_get_int(op, "line"));
}

static const json_t *section(const json_t *op, const char *key) {
  const json_t *items = json_object_get(op, key);
  if (json_array_size(items) || json_object_size(items))
    output_printf(STYLE_STRONG, "  %s\n", key);
  return items;
}

static void show_values(const json_t *op) {
  size_t index = 0;
  json_t *value = NULL;
  const json_t *values = section(op, "operands");
  json_array_foreach (values, index, value) {
    g_autofree char *lead =
        json_object_get(value, "argument")
            ? g_strdup_printf("      block argument %d of", json_get_int(value, "argument"))
            : g_strdup("      defined by");
    show_value("    ", value);
    show_reference(lead, json_object_get(value, "definition"));
  }
  values = section(op, "results");
  json_array_foreach (values, index, value) {
    const json_t *users = json_object_get(value, "users");
    show_value("    ", value);
    for (size_t i = 0; i < MIN(json_array_size(users), LIST_LIMIT); i++)
      show_reference("      used by", json_array_get(users, i));
    show_more(users, "      and by %zu more\n");
    output_printf(STYLE_FAINT, "%s", json_array_size(users) ? "" : "      unused\n");
  }
}

static void show_regions(const json_t *op) {
  size_t index = 0, place = 0;
  json_t *blocks = NULL, *argument = NULL;
  const json_t *regions = section(op, "regions");
  json_array_foreach (regions, index, blocks) {
    output_printf(STYLE_PLAIN, "    region %zu: %zu block%s\n", index, json_array_size(blocks),
                  PLURAL(json_array_size(blocks)));
    for (size_t i = 0; i < MIN(json_array_size(blocks), LIST_LIMIT); i++) {
      const json_t *block = json_array_get(blocks, i);
      output_printf(STYLE_PLAIN, "      block %zu: %d op%s\n", i, json_get_int(block, "ops"),
                    PLURAL(json_get_int(block, "ops")));
      json_array_foreach (json_object_get(block, "arguments"), place, argument)
        show_value("        ", argument);
    }
    show_more(blocks, "      and %zu more\n");
  }
}

void op_show_tree(const json_t *op) {
  const char *symbol = json_get_string(op, "symbol"), *name = NULL;
  output_printf(STYLE_OP, "%s", json_get_string(op, "name"));
  output_printf(STYLE_PLAIN, ", line %d%s%s\n  %s\n", json_get_int(op, "line"),
                *symbol ? ", in @" : "", symbol, json_get_string(op, "text"));
  show_values(op);
  json_t *item = NULL, *attributes = (json_t *)section(op, "attributes");
  json_object_foreach (attributes, name, item)
    output_printf(STYLE_PLAIN, "    %s = %s\n", name, json_string_value(item));
  size_t index = 0;
  const json_t *successors = section(op, "successors");
  json_array_foreach (successors, index, item)
    show_reference("    the block that starts with", item);
  show_regions(op);
  output_printf(STYLE_STRONG, "  location\n");
  output_printf(STYLE_PLAIN, "    %s\n", json_get_string(op, "location"));
}

static void show_deed(const char *verb, const json_t *link, const Plan *plan) {
  int step = json_get_int(link, "step");
  output_printf(STYLE_PLAIN, "%s", verb);
  if (json_get_string(link, "pattern")) {
    output_printf(STYLE_PLAIN, " by ");
    output_printf(STYLE_SYMBOL, "%s", json_get_string(link, "pattern"));
  }
  output_printf(STYLE_PLAIN, " in step %d (%s)", step,
                plan_step(plan, step)->group ? plan_step(plan, step)->leaf
                                             : plan_step(plan, step)->name);
}

static void show_source_lines(const json_t *group) {
  const json_t *lines = json_object_get(group, "lines");
  output_printf(STYLE_PLAIN, " in the source");
  if (json_array_size(lines))
    output_printf(STYLE_PLAIN, ", at %s line%s", json_get_string(group, "file"),
                  PLURAL(json_array_size(lines)));
  for (size_t i = 0; i < MIN(json_array_size(lines), LIST_LIMIT); i++)
    output_printf(STYLE_PLAIN, "%s %d", i ? "," : "",
                  (int)json_integer_value(json_array_get(lines, i)));
  show_more(lines, " and %zu more");
}

void op_show_blame(const json_t *blame, const Plan *plan) {
  size_t index = 0, depth = 0;
  json_t *group = NULL, *link = NULL;
  json_array_foreach (json_object_get(blame, "present"), index, group) {
    output_printf(STYLE_STRONG, "%6d ", json_get_int(group, "count"));
    json_array_foreach (json_object_get(group, "chain"), depth, link) {
      output_printf(STYLE_PLAIN, "%s", depth ? "       from " : "");
      output_printf(STYLE_OP, "%s", json_get_string(link, "op"));
      if (json_get_int(link, "step"))
        show_deed(", made", link, plan);
      else
        show_source_lines(group);
      output_printf(STYLE_PLAIN, "\n");
    }
  }
  json_array_foreach (json_object_get(blame, "removed"), index, group) {
    output_printf(STYLE_STRONG, "%6d ", json_get_int(group, "count"));
    output_printf(STYLE_OP, "%s", json_get_string(group, "op"));
    show_deed(", removed", group, plan);
    output_printf(STYLE_PLAIN, "\n");
  }
}
