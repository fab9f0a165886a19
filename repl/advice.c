#include "repl/advice.h"

void advise_on_failure(Shell *shell, const Plan *plan, GError **error) {
  session_note_failure(&shell->session, plan, *error);
}
