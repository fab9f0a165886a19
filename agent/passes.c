// Building and running a pipeline, with an event around each pass.
#include <string.h>
#include <sys/resource.h>

#include "agent/agent.h"

enum { EXPLICIT_NESTING = 1 };
/// Places in the virtual table of mlir::Pass.
enum { GET_NAME = 2, GET_ARGUMENT = 4 };

static Text ask_pass(void *pass, int method) {
  return (*(Text(***)(void *))pass)[method](pass);
}

bool pass_is_adaptor(void *pass) {
  static const char END[] = "OpToOpPassAdaptor";
  Text name = ask_pass(pass, GET_NAME);
  return memmem(name.data, name.length, END, sizeof END - 1);
}

Text pass_name(void *pass) {
  Text argument = ask_pass(pass, GET_ARGUMENT);
  return argument.length ? argument : ask_pass(pass, GET_NAME);
}

static void say_pass(AgentSay kind, void *pass, Op *op, bool failed) {
  bool waits = watch & WATCH_PASSES;
  say((AgentMessage){kind, failed, waits, .words = {(Word)pass}, nanoseconds(),
                     waits ? ir_describe(op) : (AgentOp){0}},
      pass_name(pass));
}

bool passes_run_one(void *pass, Op *op, void *analyses, bool verifies, unsigned generation) {
  if (watch & RUN_NO_PASS)
    return false;
  if (watch & RUN_THREADS)
    watch_this_thread();
  bool is_told = !pass_is_adaptor(pass);
  if (is_told) {
    say_pass(SAY_PASS_BEGIN, pass, op, false);
    flush(); // It may hang.
  }
  bool ok = CALL(bool, RUN_PASS, void *, Op *, void *, bool, unsigned)(pass, op, analyses, verifies,
                                                                       generation);
  if (is_told)
    say_pass(SAY_PASS_END, pass, op, !ok);
  return ok;
}

/// A failure here would leave a context with assertions unable to load dialects.
static bool initialize_passes(void *manager, void *context, unsigned generation) {
  return watch & RUN_NO_PASS ||
         CALL(bool, INITIALIZE_PASSES, void *, void *, unsigned)(manager, context, generation);
}

static void *want_dialect(void *context, Text name) {
  static _Thread_local int depth;
  depth++;
  void *dialect = CALL(void *, WANT_DIALECT, void *, Text)(context, name);
  if (!--depth && watch & RUN_NO_PASS)
    say((AgentMessage){SAY_DIALECT, .waits = true}, name);
  return dialect;
}

void passes_list_dialects(void) {
  typedef struct {
    void *table;
    Text name;
  } Dialect;
  struct {
    Dialect **at, **end, **end_of_room;
  } loaded;
  CALL(void, LOADED_DIALECTS, void *, void *)(&loaded, ir_context());
  for (Dialect **dialect = loaded.at; dialect < loaded.end; dialect++)
    say((AgentMessage){SAY_TEXT}, (*dialect)->name);
}

static bool build(Storage *manager, Text pipeline) {
  CALL(void, NEW_MANAGER, Storage *, void *, int)(manager, root->name, EXPLICIT_NESTING);
  return CALL(bool, PARSE_PIPELINE, Text, Storage *, void *)(pipeline, manager, stream_to(stderr));
}

bool passes_build(Text pipeline) {
  return build(&(Storage){0}, pipeline);
}

long faults_of_children(void) {
  struct rusage usage;
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage.ru_minflt;
}

/// The module was read with threads forbidden, so that the context has no pool but its own.
/// Stopping them joins them, so the process can fork again.
static void set_threads(bool are_on) {
  static const char ALLOW[] = "--mlir-disable-threading=false";
  if (are_on)
    flags_parse((Text){ALLOW, sizeof ALLOW});
  CALL(void, STOP_THREADS, void *, bool)(ir_context(), !are_on);
}

static void hook_passes(void) {
  hook(SYMBOL_RUN_PASS, passes_run_one);
  hook(SYMBOL_INITIALIZE_PASSES, initialize_passes);
  hook(SYMBOL_WANT_DIALECT, want_dialect);
}

void passes_load_dialects(void *manager) {
  hook_passes();
  watch = RUN_NO_PASS;
  CALL(bool, RUN_MANAGER, void *, Op *)(manager, root);
  watch = 0;
}

bool passes_run(Text pipeline, uint32_t flags) {
  hook_passes();
  if (flags & WATCH_REWRITES)
    rewrites_start();
  long faults = faults_of_children();
  Storage manager;
  watch = flags;
  resumption = 0;
  bool ok = build(&manager, pipeline);
  CALL(void, ENABLE_VERIFIER, Storage *, bool)(&manager, flags & RUN_VERIFIES);
  if (flags & RUN_THREADS)
    set_threads(true);
  ok = ok && CALL(bool, RUN_MANAGER, Storage *, Op *)(&manager, root);
  if (flags & RUN_THREADS)
    set_threads(false);
  watch = 0;
  CALL(void, FREE_MANAGER, Storage *)(&manager);
  if (flags & WATCH_FILES && faults_of_children() != faults)
    say((AgentMessage){SAY_OPENED}, (Text){0});
  return ok;
}
