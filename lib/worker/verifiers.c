#include "lib/worker/verifiers.h"

#include <unistd.h>

#include "lib/support/file.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/runner.h"

void verifiers_add(Verifiers *verifiers, int pipe) {
  verifiers->pipes[verifiers->count++] = pipe;
  verifiers->census_due = true;
}

static void hear(Module *module, int pipe, void *message, ssize_t size) {
  module_announce(module, 0, "verifying");
  if (read(pipe, message, size) != size)
    _exit(0);
}

void verifiers_await(Verifiers *verifiers, Module *module, int left) {
  if (verifiers->census_due)
    hear(module, verifiers->pipes[verifiers->count - 1], &module->measures,
         sizeof module->measures);
  verifiers->census_due = false;
  while (verifiers->count > left) {
    hear(module, verifiers->pipes[0], &(char){0}, 1);
    close(verifiers->pipes[0]);
    memmove(verifiers->pipes, verifiers->pipes + 1, --verifiers->count * sizeof(int));
  }
}

void verifiers_clear(Verifiers *verifiers) {
  while (verifiers->count)
    close(verifiers->pipes[--verifiers->count]);
}

Census verifier_judge(Module *module, const SliceStep *step, int pipe) {
  Census census = census_take(module);
  file_write_fd(pipe, (Span){(const char *)&module->measures, sizeof module->measures});
  if (runner_verify(module, step, &census))
    file_write_fd(pipe, span_of("y"));
  close(pipe);
  return census;
}
