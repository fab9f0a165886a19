// Showing the answers of `inspect` and `blame` on standard output.
#include "lib/protocol/kinds.h"
#include "repl/view/output.h"
#include "repl/view/views.h"

enum { LIST_LIMIT = 24, REWRITE_LIMIT = 3 };

static void show_more(int count, const char *format) {
  if (count > LIST_LIMIT)
    output_printf(STYLE_FAINT, format, count - LIST_LIMIT);
}

static void show_value(const char *indent, const char *name, const char *type) {
  output_printf(STYLE_VALUE, "%s%s", indent, name);
  output_printf(STYLE_TYPE, " : %s\n", type);
}

static void show_reference(const char *lead, const OpReference *op) {
  output_printf(STYLE_PLAIN, "%s %s, line %d\n", lead, op->op, op->line);
}

static void show_heading(const char *title, size_t items) {
  if (items)
    output_printf(STYLE_STRONG, "  %s\n", title);
}

static void show_values(const OpInfo *op) {
  show_heading("operands", op->operands.count);
  EACH_ITEM (operand, op->operands) {
    g_autofree char *lead = operand->argument.given ? g_strdup_printf("      block argument %d of",
                                                                      operand->argument.value)
                                                    : g_strdup("      defined by");
    show_value("    ", operand->name, operand->type);
    show_reference(lead, &operand->definition);
  }
  show_heading("results", op->results.count);
  EACH_ITEM (result, op->results) {
    show_value("    ", result->name, result->type);
    for (int i = 0; i < MIN(result->users.count, LIST_LIMIT); i++)
      show_reference("      used by", &result->users.at[i]);
    show_more(result->users.count, "      and by %d more\n");
    output_printf(STYLE_FAINT, "%s", result->users.count ? "" : "      unused\n");
  }
}

static void show_regions(const OpInfo *op) {
  show_heading("regions", op->regions.count);
  for (int region = 0; region < op->regions.count; region++) {
    BlockInfoList blocks = op->regions.at[region].blocks;
    output_printf(STYLE_PLAIN, "    region %d: %d block%s\n", region, blocks.count,
                  PLURAL(blocks.count));
    for (int i = 0; i < MIN(blocks.count, LIST_LIMIT); i++) {
      const BlockInfo *block = &blocks.at[i];
      output_printf(STYLE_PLAIN, "      block %d: %d op%s\n", i, block->ops, PLURAL(block->ops));
      EACH_ITEM (argument, block->arguments)
        show_value("        ", argument->name, argument->type);
    }
    show_more(blocks.count, "      and %d more\n");
  }
}

void op_show_tree(const OpInfo *op) {
  output_printf(STYLE_OP, "%s", op->name);
  output_printf(STYLE_PLAIN, ", line %d%s%s\n  %s\n", op->line, *op->symbol ? ", in @" : "",
                op->symbol, op->text);
  show_values(op);
  show_heading("attributes", json_object_size(op->attributes));
  const char *name = NULL;
  json_t *value = NULL;
  json_object_foreach (op->attributes, name, value)
    output_printf(STYLE_PLAIN, "    %s = %s\n", name, json_string_value(value));
  show_heading("successors", op->successors.count);
  EACH_ITEM (successor, op->successors)
    show_reference("    the block that starts with", successor);
  show_regions(op);
  output_printf(STYLE_STRONG, "  location\n");
  output_printf(STYLE_PLAIN, "    %s\n", op->location);
}

json_t *op_tree_json(const OpInfo *op) {
  json_t *tree = record_to_json(OpInfo_type(), op), *regions = json_object_get(tree, "regions");
  for (size_t i = 0; i < json_array_size(regions); i++) // A region is the list of its blocks.
    json_array_set(regions, i, json_object_get(json_array_get(regions, i), "blocks"));
  return tree;
}

static void show_origin(const char *verb, const Origin *origin, const Plan *plan) {
  output_printf(STYLE_PLAIN, "%s", verb);
  if (origin->pattern) {
    output_printf(STYLE_PLAIN, " by ");
    output_printf(STYLE_SYMBOL, "%s", origin->pattern);
  }
  const Step *step = plan_step(plan, origin->step);
  output_printf(STYLE_PLAIN, " in step %d (%s)", origin->step,
                step->group ? step->leaf : step->name);
  IntList rewrites = origin->rewrites;
  if (rewrites.count)
    output_printf(STYLE_PLAIN, ", rewrite%s", PLURAL(rewrites.count));
  for (int i = 0; i < MIN(rewrites.count, REWRITE_LIMIT); i++)
    output_printf(STYLE_PLAIN, "%s %d.%d", i ? "," : "", origin->step, rewrites.at[i]);
  if (rewrites.count > REWRITE_LIMIT)
    output_printf(STYLE_FAINT, " and %d more", rewrites.count - REWRITE_LIMIT);
  if (origin->script)
    output_printf(STYLE_PLAIN, ", at %s", origin->script);
}

static void show_source_lines(const PresentOps *group) {
  IntList lines = group->lines;
  output_printf(STYLE_PLAIN, " in the source");
  if (lines.count)
    output_printf(STYLE_PLAIN, ", at %s line%s", group->file, PLURAL(lines.count));
  for (int i = 0; i < MIN(lines.count, LIST_LIMIT); i++)
    output_printf(STYLE_PLAIN, "%s %d", i ? "," : "", lines.at[i]);
  show_more(lines.count, " and %d more");
}

/// The first line goes on from what has been printed.
static void show_chain(const PresentOps *group, const char *indent, const Plan *plan) {
  EACH_ITEM (link, group->chain) {
    if (link != group->chain.at)
      output_printf(STYLE_PLAIN, "%sfrom ", indent);
    output_printf(STYLE_OP, "%s", link->op);
    if (link->step)
      show_origin(", made", link, plan);
    else
      show_source_lines(group);
    output_printf(STYLE_PLAIN, "\n");
  }
}

void op_show_blame(const Blame *blame, const Plan *plan) {
  const char *indent = "       ";
  EACH_ITEM (group, blame->present) {
    output_printf(STYLE_STRONG, "%6d ", group->count);
    show_chain(group, indent, plan);
  }
  EACH_ITEM (group, blame->removed) {
    output_printf(STYLE_STRONG, "%6d ", group->count);
    output_printf(STYLE_OP, "%s", group->op);
    show_origin(", removed",
                &(Origin){.step = group->step,
                          .pattern = group->pattern,
                          .script = group->script,
                          .rewrites = group->rewrites},
                plan);
    output_printf(STYLE_PLAIN, "\n%swas ", indent);
    show_chain(&(PresentOps){.count = group->count,
                             .chain = group->chain,
                             .file = group->file,
                             .lines = group->lines},
               indent, plan);
  }
}

static void show_use(const char *lead, const TensorUse *use) {
  if (!use)
    return;
  output_printf(STYLE_PLAIN, "%s%s %d of ", lead, use->kind, use->number);
  output_printf(STYLE_OP, "%s", use->op);
  if (use->file)
    output_printf(STYLE_PLAIN, ", at %s line %d", use->file, use->line);
  output_printf(STYLE_PLAIN, "\n");
}

static void show_conflict(const Conflict *conflict) {
  output_printf(STYLE_STRONG, "Step %d could not bufferize in place", conflict->step);
  show_use(": ", conflict->operand);
  show_use("  the write:  ", conflict->write);
  show_use("  would change what is read by:  ", conflict->read);
  show_use("  its buffer may not be written:  ", conflict->read_only);
}

static void show_trial(const TriedPattern *trial) {
  output_printf(STYLE_SYMBOL, "  %s", trial->pattern);
  if (trial->rewrite)
    output_printf(STYLE_PLAIN, ": applied in rewrite %s\n", trial->rewrite);
  else
    output_printf(STYLE_PLAIN, ": %s\n", trial->reason);
}

void op_show_why(const Why *why, const Plan *plan, int step) {
  show_chain(&why->origin, "  ", plan);
  EACH_ITEM (conflict, why->conflicts)
    show_conflict(conflict);
  if (why->legality)
    output_printf(STYLE_PLAIN, "The conversion in step %d has it as %s.\n", step,
                  strcmp(why->legality, "unknown") == 0 ? "neither legal nor illegal"
                                                        : why->legality);
  if (why->patterns.count)
    output_printf(STYLE_STRONG, "Step %d tried on it:\n", step);
  else if (step)
    output_printf(STYLE_PLAIN, "Step %d tried no pattern on it.\n", step);
  g_autoptr(GString) silent = g_string_new(NULL);
  EACH_ITEM (trial, why->patterns)
    if (trial->rewrite || g_strcmp0(trial->reason, NO_REASON) != 0)
      show_trial(trial);
    else
      g_string_append_printf(silent, "%s%s", silent->len ? ", " : "", trial->pattern);
  if (silent->len)
    show_trial(&(TriedPattern){silent->str, .reason = NO_REASON});
}
