// Printing MLIR's objects in a program that is being recorded, which must not crash of it.
#include <setjmp.h>
#include <signal.h>

#include "agent/agent.h"

pthread_mutex_t print_lock = PTHREAD_MUTEX_INITIALIZER;

void print_into(FILE *out, SymbolKey print, const void *object) {
  ((void (*)(const void *, void *, bool))functions[print])(object, stream_to(out), false);
}

static _Thread_local sigjmp_buf *way_out;

static void escape(int number) {
  if (way_out)
    siglongjmp(*way_out, 1);
  signal(number, SIG_DFL);
}

bool dare(void (*action)(void *), void *argument) {
  static const int fatal[] = {SIGSEGV, SIGABRT, SIGILL};
  struct sigaction old[3], own = {.sa_handler = escape, .sa_flags = SA_NODEFER};
  for (int i = 0; i < 3; i++)
    sigaction(fatal[i], &own, &old[i]);
  sigjmp_buf here;
  way_out = &here;
  volatile bool survived = false;
  if (!sigsetjmp(here, false)) {
    action(argument);
    survived = true;
  }
  way_out = NULL;
  for (int i = 0; i < 3; i++)
    sigaction(fatal[i], &old[i], NULL);
  return survived;
}

typedef struct {
  void *pass;
  FILE *out;
} PassPrint;

static void print_with_options(void *print) {
  print_into(((PassPrint *)print)->out, SYMBOL_PRINT_PASS, ((PassPrint *)print)->pass);
}

/// MLIR crashes on an option whose value has no name. Such a pass is given by its name alone.
static void print_pass(void *pass, FILE *out) {
  if (functions[SYMBOL_PRINT_PASS] && dare(print_with_options, &(PassPrint){pass, out}))
    return;
  fseek(out, 0, SEEK_SET);
  fwrite(pass_name(pass).data, 1, pass_name(pass).length, out);
}

static void print_nest(Op *op, FILE *out) {
  if (ir_parent(op)) {
    print_nest(ir_parent(op), out);
    fputc(' ', out);
  }
  print_into(out, SYMBOL_PRINT_NAME, &op->name);
}

void describe_step(void *pass, Op *op, FILE *out) {
  AgentOp described = ir_describe(op);
  pthread_mutex_lock(&print_lock);
  print_pass(pass, out);
  fputc('\0', out);
  print_nest(op, out);
  fputc('\0', out);
  if (described.detail)
    print_into(out, SYMBOL_PRINT_ATTRIBUTE, &described.detail);
  fputc('\0', out);
  pthread_mutex_unlock(&print_lock);
}
