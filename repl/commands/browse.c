// The command that opens the full-screen viewer.
#include "repl/browse/browse.h"
#include "repl/commands/commands.h"

static bool browse(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error) {
  const Place *place = &shell->place;
  return browse_pipeline(&shell->session, place->step, place->rewrite ? place->rewrite->number : 0,
                         error);
}

const Command browse_commands[] = {
    {{"browse",
      "Look through the steps and their rewrites on the full screen",
      "The steps are on the left, and the diff of the selected one is on the right. Enter opens a "
      "step into its rewrites, and closes it. Tab sends the arrow keys and searches to the other "
      "pane. `/` searches, `n` and `N` search again, `]` and `[` go to the next and previous "
      "change, `w` switches between the diff and the whole IR, and `q` leaves. It needs a "
      "terminal.",
      "browse 1",
      {STEP_PARAM}},
     NEEDS_MODULE | NEEDS_USER | CHANGES_NOTHING,
     browse},
    {0},
};
