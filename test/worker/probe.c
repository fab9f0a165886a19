// Prints what hooks_work says of each group, a line for each.
#include "lib/worker/ir/hooks.h"

int main(void) {
  for (HookGroup group = HOOKS_REWRITES; group <= HOOKS_DIALECT_USE; group++) {
    g_autoptr(GError) error = NULL;
    if (hooks_work(group, &error))
      puts("works");
    else
      printf("%s: %s\n", failure_kind_name(failure_kind(error)), error->message);
  }
  return 0;
}
