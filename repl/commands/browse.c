// The command that opens the full-screen viewer.
#include "repl/browse/browse.h"
#include "repl/commands/commands.h"
#include "repl/view/progress.h"

static bool browse(Shell *shell, json_t *arguments G_GNUC_UNUSED, GError **error) {
  const Place *place = &shell->place;
  g_auto(ProgressPause) pause = progress_pause();
  return browse_pipeline(&shell->session, place->step, place->rewrite ? place->rewrite->number : 0,
                         error);
}

const Command browse_commands[] = {
    {
        .syntax.name = "browse",
        .syntax.summary = "Look through the steps and their rewrites on the full screen",
        .syntax.details =
            "The steps are on the left, and the diff of the selected one is on the right. Enter "
            "opens a "
            "step into its rewrites, and closes it. Tab sends the arrow keys and searches to the "
            "other "
            "pane. `/` searches, `n` and `N` search again, `]` and `[` go to the next and previous "
            "change, `w` switches between the diff and the whole IR, `u` folds or unfolds the "
            "nested and unchanged steps, and `q` leaves. It needs a "
            "terminal.",
        .syntax.example = "browse 1",
        .syntax.params = {STEP_PARAM},
        .traits = NEEDS_MODULE | NEEDS_USER | CHANGES_NOTHING,
        .run = browse,
    },
    {0},
};
