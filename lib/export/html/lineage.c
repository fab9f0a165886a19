// Which op each op comes from, step by step, for the page's script. It is {names, steps}. A step is
// null, or has arrays with an item for each op: `lines`, `names` (indices), and if the step could
// be followed, `parents` (indices in the step before, or -1) and `kept`.
#include "lib/export/html/page.h"
#include "lib/support/json.h"

static json_t *step_in(const json_t *lineage, int step) {
  return json_array_get(json_object_get(lineage, "steps"), step);
}

static json_t *add_array(json_t *object, const char *key) {
  json_object_set_new(object, key, json_array());
  return json_object_get(object, key);
}

static int name_index(json_t *names, const char *name) {
  g_autoptr(GString) visible = g_string_new(NULL);
  text_append_visible(visible, span_of(name));
  size_t index = 0;
  while (index < json_array_size(names) &&
         strcmp(json_string_value(json_array_get(names, index)), visible->str) != 0)
    index++;
  if (index == json_array_size(names))
    json_array_append_new(names, json_string(visible->str));
  return (int)index;
}

static json_t *describe_ops(const OpLines *listed, json_t *all_names) {
  json_t *step = json_object();
  json_t *lines = add_array(step, "lines"), *names = add_array(step, "names");
  EACH_ITEM (op, listed->ops) {
    json_array_append_new(lines, json_integer(op->line));
    json_array_append_new(names, json_integer(name_index(all_names, op->op)));
  }
  return step;
}

/// Following ops changes their locations, and with those a pass may do something else.
static bool are_same_ops(const OpParents *followed, const OpLines *listed) {
  if (followed->ops.count != listed->ops.count)
    return false;
  for (int i = 0; i < listed->ops.count; i++)
    if (strcmp(followed->ops.at[i].op, listed->ops.at[i].op) != 0)
      return false;
  return true;
}

static void add_parent(json_t *step, int index, bool is_kept) {
  json_array_append_new(json_object_get(step, "parents") ?: add_array(step, "parents"),
                        json_integer(index));
  json_array_append_new(json_object_get(step, "kept") ?: add_array(step, "kept"),
                        json_integer(is_kept));
}

static bool add_parents(const Page *page, int step, const OpLines *listed, json_t *described,
                        GError **error) {
  if (row_of(page->rows, step)->state != STEP_CHANGED) {
    for (int i = 0; i < listed->ops.count; i++)
      add_parent(described, i, true);
    return true;
  }
  const Plan *plan = page->session->plan;
  g_autoptr(Slice) slice = slice_new(plan, step - 1, step);
  g_auto(Reply) reply = {0};
  if (!engine_ask(page->session->engine, &QUESTION(op_parents, plan, step - 1, slice), &reply,
                  error))
    return false;
  const OpParents *followed = REPLY(op_parents, &reply);
  if (are_same_ops(followed, listed))
    EACH_ITEM (op, followed->ops)
      add_parent(described, op->index, op->is_kept);
  return true;
}

static bool describe_step(const Page *page, int step, json_t *lineage, GError **error) {
  Question question = QUESTION(op_lines, page->session->plan, step, &page->print.style);
  g_auto(Reply) reply = {0};
  if (!engine_ask(page->session->engine, &question, &reply, error))
    return false;
  const OpLines *listed = REPLY(op_lines, &reply);
  json_t *described = describe_ops(listed, json_object_get(lineage, "names"));
  json_array_set_new(json_object_get(lineage, "steps"), step, described);
  if (step == 0 || json_is_null(step_in(lineage, step - 1)))
    return true;
  return add_parents(page, step, listed, described, error);
}

json_t *html_lineage(const Page *page, GError **error) {
  g_autoptr(json_t) lineage = json_pack("{s:[], s:[]}", "names", "steps");
  for (int step = 0; step <= page->known; step++) {
    json_array_append_new(json_object_get(lineage, "steps"), json_null());
    g_autoptr(GError) failure = NULL;
    if (!page_is_large(page, step) && plan_can(page->session->plan, CAN_RUN_PASSES))
      describe_step(page, step, lineage, &failure);
    if (failure && failure_kind(failure) == FAILURE_INTERRUPTED) {
      fail_with(error, &failure);
      return NULL;
    }
  }
  return g_steal_pointer(&lineage);
}

bool html_follows(const Page *page, int step) {
  return json_object_get(step_in(page->lineage, step), "parents");
}

void html_append_lineage_note(const Page *page) {
  int followed = 0;
  for (int step = 1; step <= page->known; step++)
    followed += html_follows(page, step);
  g_string_append(page->out, "<p class=note>");
  if (followed)
    g_string_append(page->out,
                    "Click an op in a step's diff to mark where it came from and what it became. "
                    "With the keyboard, Tab to a diff, choose with the arrows, and press Enter. ");
  if (followed < page->known && plan_can(page->session->plan, CAN_RUN_PASSES))
    g_string_append_printf(page->out,
                           "Ops are followed through %d of the %d steps. It is tried for " SMALL_IR
                           "; `blame` in mlirsh has no such limit.",
                           followed, page->known);
  g_string_append(page->out, "</p>\n");
}
