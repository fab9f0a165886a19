#include "lib/worker/backend/defaults.h"

#include "lib/protocol/process.h"

// Abilities keep users from the slots that a back end lacks, so only a mistake gets this far.
static bool lacks(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED, "this back end cannot %s", what);
}

static pid_t fork_alone(Module *module G_GNUC_UNUSED) {
  return process_fork();
}

static bool look(Module *module G_GNUC_UNUSED, GError **error G_GNUC_UNUSED) {
  return true;
}

static bool begin(Module *module G_GNUC_UNUSED, const Slice *slice G_GNUC_UNUSED,
                  GError **error G_GNUC_UNUSED) {
  return true;
}

static bool write_bytecode(Module *module G_GNUC_UNUSED, FILE *out G_GNUC_UNUSED, GError **error) {
  return lacks("write bytecode", error);
}

static bool verify(Module *module G_GNUC_UNUSED, GError **error) {
  return lacks("verify", error);
}

static bool list_passes(Module *module G_GNUC_UNUSED, FILE *out G_GNUC_UNUSED, GError **error) {
  return lacks("list passes", error);
}

static bool build(Module *module G_GNUC_UNUSED, const Slice *slice G_GNUC_UNUSED,
                  FILE *dump G_GNUC_UNUSED, GError **error) {
  return lacks("build a pipeline", error);
}

static bool run_step(Module *module G_GNUC_UNUSED, const Slice *slice G_GNUC_UNUSED,
                     const SliceStep *step G_GNUC_UNUSED, StepRun *run G_GNUC_UNUSED,
                     GError **error) {
  return lacks("run a step", error);
}

static bool run_whole(Module *module G_GNUC_UNUSED, const WholeRun *whole G_GNUC_UNUSED,
                      FILE *out G_GNUC_UNUSED, GError **error) {
  return lacks("run a pipeline in one go", error);
}

static bool trace(Module *module G_GNUC_UNUSED, const TraceRequest *request G_GNUC_UNUSED,
                  StepTimes *times G_GNUC_UNUSED, GError **error) {
  return lacks("watch a run", error);
}

static bool print_failed(Module *module G_GNUC_UNUSED,
                         const PrintFailedRequest *request G_GNUC_UNUSED, FILE *out G_GNUC_UNUSED,
                         GError **error) {
  return lacks("print a failed step", error);
}

static bool list_rewrites(Module *module G_GNUC_UNUSED,
                          const RewritesRequest *request G_GNUC_UNUSED,
                          RewritesEnd *end G_GNUC_UNUSED, FILE *out G_GNUC_UNUSED, GError **error) {
  return lacks("list rewrites", error);
}

static bool attempts(Module *module G_GNUC_UNUSED, const Slice *slice G_GNUC_UNUSED,
                     Attempts *all G_GNUC_UNUSED, GError **error) {
  return lacks("list the attempts at patterns", error);
}

static GStrv command(const Module *module G_GNUC_UNUSED, const Slice *slice G_GNUC_UNUSED,
                     const PrintStyle *style G_GNUC_UNUSED, GError **error) {
  lacks("give a command", error);
  return NULL;
}

static Span input(Module *module G_GNUC_UNUSED) {
  return span_of("");
}

Backend backend_with_defaults(Backend backend) {
  backend.fork = backend.fork ?: fork_alone;
  backend.look = backend.look ?: look;
  backend.begin = backend.begin ?: begin;
  backend.write_bytecode = backend.write_bytecode ?: write_bytecode;
  backend.verify = backend.verify ?: verify;
  backend.list_passes = backend.list_passes ?: list_passes;
  backend.build = backend.build ?: build;
  backend.run_step = backend.run_step ?: run_step;
  backend.run_whole = backend.run_whole ?: run_whole;
  backend.trace = backend.trace ?: trace;
  backend.print_failed = backend.print_failed ?: print_failed;
  backend.list_rewrites = backend.list_rewrites ?: list_rewrites;
  backend.attempts = backend.attempts ?: attempts;
  backend.command = backend.command ?: command;
  backend.input = backend.input ?: input;
  return backend;
}
