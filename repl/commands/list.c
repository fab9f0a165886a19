// Listing the steps.
#include "repl/commands/commands.h"
#include "repl/view/list_view.h"
#include "repl/view/terminal.h"

enum { SLOWEST_SHOWN = 20 };

static int slower(gconstpointer left, gconstpointer right, gpointer rows) {
  double a = row_of(rows, *(const int *)left)->seconds,
         b = row_of(rows, *(const int *)right)->seconds;
  return (a < b) - (a > b);
}

static GArray *choose(const GArray *rows, const json_t *arguments) {
  const char *glob = json_get_string(arguments, "glob"),
             *name = json_get_string(arguments, "symbol");
  g_autofree char *symbol = name ? g_strconcat("@", name, " ", NULL) : NULL;
  bool changed = json_get_bool(arguments, "changed"), slowest = json_get_bool(arguments, "slowest");
  GArray *steps = g_array_new(false, false, sizeof(int));
  for (int step = 1; step <= (int)rows->len; step++) {
    const StepRow *row = row_of(rows, step);
    g_autofree char *pass = g_strndup(row->brief, strcspn(row->brief, " {"));
    if ((!glob || name_matches(glob, pass) || name_matches(glob, row->text)) &&
        (!symbol || strstr(row->symbols ?: "", symbol)) &&
        (!changed || row->state > STEP_UNCHANGED) && (!slowest || row->is_measured))
      g_array_append_val(steps, step);
  }
  if (slowest) {
    g_array_sort_with_data(steps, slower, (gpointer)rows);
    g_array_set_size(steps, MIN(steps->len, SLOWEST_SHOWN));
  }
  return steps;
}

/// The steps of a log or a recording are folded to fit on the screen.
static void show_folded(const GArray *rows, guint room) {
  g_autoptr(GArray) steps = g_array_new(false, false, sizeof(int));
  for (int step = 1; step <= (int)rows->len; step++)
    if (!row_of(rows, step)->inside && row_of(rows, step)->state != STEP_UNCHANGED)
      g_array_append_val(steps, step);
  guint count = steps->len, head = room / 2;
  if (count > room)
    g_array_remove_range(steps, head, count - room);
  list_show(rows, steps, count > room ? head : 0, false);
  output_printf(STYLE_FAINT,
                "%u of %u steps; `list *` has all. See also --changed, --slowest and @SYMBOL.\n",
                steps->len, rows->len);
}

static bool list(Shell *shell, json_t *arguments, GError **error G_GNUC_UNUSED) {
  enum { OTHER_LINES = 4, LEAST_ROOM = 8 };
  g_autoptr(GArray) rows = place_list(&shell->session);
  guint room = MAX(terminal_size().rows - OTHER_LINES, LEAST_ROOM);
  bool is_own = source_takes_pipeline(shell->session.plan->source);
  bool is_filtered = json_object_size(arguments);
  if (!is_own && !is_filtered && output_format() == OUTPUT_TEXT && output_is_terminal() &&
      rows->len > room) {
    show_folded(rows, room);
    return true;
  }
  g_autoptr(GArray) steps = choose(rows, arguments);
  list_show(rows, steps, 0, json_get_string(arguments, "glob"));
  if (!rows->len)
    output_confirm(is_own ? "the pipeline is empty; add appends passes"
                          : "a recording is not saved; `reload` runs the program again");
  else if (!steps->len)
    output_message("note", "none of the %u steps is known to match", rows->len);
  return true;
}

const Command list_commands[] = {
    {
        .syntax.name = "list",
        .syntax.summary = "List the steps, with time, op count and effect once known",
        .syntax.details = "On a terminal, a long log or recording is folded to one screen. A pass "
                          "comes after those that ran inside it, which are indented.",
        .syntax.example = "list canon* --changed",
        .syntax.params = {{.key = "glob",
                           .kind = PARAM_PASS,
                           .label = "GLOB",
                           .help = "Only the passes with this name, or this in their name",
                           .optional = true},
                          {.key = "symbol",
                           .kind = PARAM_SYMBOL,
                           .label = "@SYMBOL",
                           .help = "In a log or recording: only those that ran on this symbol",
                           .optional = true},
                          {.key = "changed",
                           .kind = PARAM_FLAG,
                           .help = "Only those that changed the IR or failed",
                           .flag = "--changed"},
                          {.key = "slowest",
                           .kind = PARAM_FLAG,
                           .help = "The 20 that took longest",
                           .flag = "--slowest"}},
        .traits = CHANGES_NOTHING,
        .run = list,
    },
    {0},
};
