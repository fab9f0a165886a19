#include "completions/candidates.h"

static void candidate_free(Candidate *candidate) {
  g_free(candidate->text);
  g_free(candidate->description);
  g_free(candidate);
}

Candidates *candidates_new(const char *line, const char *start) {
  Candidates *candidates = g_new(Candidates, 1);
  *candidates = (Candidates){start - line, g_strdup(start),
                             g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free), true};
  return candidates;
}

void candidates_free(Candidates *candidates) {
  g_free(candidates->word);
  g_ptr_array_unref(candidates->list);
  g_free(candidates);
}

void candidates_offer(Candidates *candidates, const char *text, const char *description,
                      char suffix) {
  const char *core = candidates->word + strspn(candidates->word, "-@");
  if (g_str_has_prefix(text, candidates->word)) {
    if (candidates->inside)
      g_ptr_array_set_size(candidates->list, 0);
    candidates->inside = false;
  } else if (!candidates->inside || !*core || !strstr(text, core)) {
    return;
  }
  Candidate *candidate = g_new(Candidate, 1);
  *candidate = (Candidate){g_strdup(text), g_strdup(description ?: ""), suffix};
  g_ptr_array_add(candidates->list, candidate);
}

static int by_text(gconstpointer a, gconstpointer b) {
  return strcmp((*(Candidate *const *)a)->text, (*(Candidate *const *)b)->text);
}

Candidates *candidates_finish(Candidates *candidates) {
  GPtrArray *list = candidates->list;
  g_ptr_array_sort(list, by_text);
  for (guint i = list->len; i-- > 1;)
    if (by_text(&list->pdata[i - 1], &list->pdata[i]) == 0)
      g_ptr_array_remove_index(list, i);
  return candidates;
}
