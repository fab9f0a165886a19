#include "lib/worker/verifiers.h"

#include <unistd.h>

#include "lib/support/file.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/runner.h"

void reviewers_add(Reviewers *reviewers, int pipe) {
  reviewers->pipes[reviewers->count++] = pipe;
  reviewers->census_due = true;
}

static void hear(Module *module, int pipe, void *message, ssize_t size) {
  module_announce(module, 0, "verifying");
  if (read(pipe, message, size) != size)
    _exit(0);
}

void reviewers_await(Reviewers *reviewers, Module *module, int left) {
  if (reviewers->census_due)
    hear(module, reviewers->pipes[reviewers->count - 1], &module->measures,
         sizeof module->measures);
  reviewers->census_due = false;
  while (reviewers->count > left) {
    hear(module, reviewers->pipes[0], &(char){0}, 1);
    close(reviewers->pipes[0]);
    memmove(reviewers->pipes, reviewers->pipes + 1, --reviewers->count * sizeof(int));
  }
}

void reviewers_clear(Reviewers *reviewers) {
  while (reviewers->count)
    close(reviewers->pipes[--reviewers->count]);
}

json_t *reviewer_review(Module *module, const json_t *step, int pipe) {
  json_t *review = census_take(module);
  file_write_fd(pipe, (Span){(const char *)&module->measures, sizeof module->measures});
  if (runner_verify(module, step, review))
    file_write_fd(pipe, span_of("y"));
  close(pipe);
  return review;
}
