// Taking requests from mlirsh, and telling it of this process's death.
#include <execinfo.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>

#include "agent/agent.h"
#include "agent/sibling.h"
#include "agent/wire.h"

enum { OUTBOX_BYTES = 1 << 16, MOST_FRAMES = 128, LARGEST_FRAME = 256 << 10 };

uint32_t watch, resumption;

static int channel = -1, lifeline = -1;
static pid_t own_pid;
static char outbox[OUTBOX_BYTES];
static size_t outbox_used;
static uint64_t waited;
static pthread_mutex_t speaking = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static void send_or_end(const void *data, size_t length) {
  if (!wire_send(channel, data, length, NULL, 0))
    _exit(0);
}

/// Passes speak from any thread. The lock is never held across a fork.
static void lock(int (*action)(pthread_mutex_t *)) {
  if (watch & RUN_THREADS)
    action(&speaking);
}

void flush(void) {
  lock(pthread_mutex_lock);
  send_or_end(outbox, outbox_used);
  outbox_used = 0;
  lock(pthread_mutex_unlock);
}

static void post(const void *data, size_t length) {
  if (outbox_used + length > sizeof outbox)
    flush();
  if (length > sizeof outbox) {
    send_or_end(data, length);
  } else if (length) {
    memcpy(outbox + outbox_used, data, length);
    outbox_used += length;
  }
}

uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec - waited;
}

static char *serve(AgentRequest *request);

void say(AgentMessage message, Text text) {
  message.length = text.length;
  lock(pthread_mutex_lock);
  post(&message, sizeof message);
  post(text.data, text.length);
  lock(pthread_mutex_unlock);
  if (!message.waits)
    return;
  uint32_t watched = watch; // What a request makes MLIR do is no event.
  uint64_t started = nanoseconds();
  watch = 0;
  free(serve(&(AgentRequest){0}));
  watch = watched;
  waited += nanoseconds() - started;
}

static void say_done(bool ok, uint64_t first, uint64_t second) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  say((AgentMessage){SAY_DONE, ok, .words = {first, second, usage.ru_minflt}}, (Text){0});
}

// ---- Dying

static void say_death(int status, bool overflowed) {
  if (getpid() != own_pid) // A pass has forked.
    return;
  say((AgentMessage){SAY_DEATH, overflowed, .words = {status}}, (Text){0});
  flush();
  _exit(0);
}

static void on_exiting(int status, void *unused __attribute__((unused))) {
  fflush(NULL);
  say_death(W_EXITCODE(status & 0xff, 0), false);
}

static void on_crash(int number, siginfo_t *info, void *context) {
  lock(pthread_mutex_lock);
  void *frames[MOST_FRAMES];
  const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
  int count = getpid() == own_pid ? backtrace(frames, MOST_FRAMES) : 0, first = 0;
  while (first < count && (greg_t)frames[first] != registers[REG_RIP])
    first++;
  for (int i = first; i < count; i++) {
    char place[PATH_MAX];
    // The others are where a call returns to.
    int length = place_of((char *)frames[i] - (i > first), place, sizeof place);
    say((AgentMessage){SAY_FRAME}, (Text){place, length});
  }
  say_death(number,
            number == SIGSEGV && labs((long)info->si_addr - registers[REG_RSP]) < LARGEST_FRAME);
  signal(number, SIG_DFL);
  raise(number);
}

void watch_this_thread(void) {
  enum { STACK_BYTES = 1 << 17 };
  static _Thread_local void *stack;
  if (!stack)
    stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  else if (gettid() != own_pid)
    return;
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_BYTES}, NULL);
}

/// LLVM puts its own handlers in place whenever it likes, so this is done again.
static void watch_for_death(void) {
  static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  watch_this_thread();
  struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++)
    sigaction(fatal[i], &action, NULL);
}

// ---- Requests

/// Gives the bytes that follow it.
static char *receive(int socket, AgentRequest *request, int fds[FORK_FDS]) {
  char *data = wire_receive(socket, request, sizeof *request, fds, FORK_FDS)
                   ? calloc(1, request->length + 1)
                   : NULL;
  if (!data || !wire_receive(socket, data, request->length, NULL, 0))
    _exit(0);
  return data;
}

/// True in the fork, which has taken the descriptors.
static bool part(pid_t pid, const int fds[FORK_FDS]) {
  if (pid == 0) {
    close(channel);
    close(lifeline);
    channel = fds[FORK_SOCKET];
    lifeline = fds[FORK_LIFELINE];
    own_pid = getpid();
    file_die_with(lifeline, own_pid);
    dup2(fds[FORK_LOG], STDOUT_FILENO);
    dup2(fds[FORK_LOG], STDERR_FILENO);
  } else {
    close(fds[FORK_SOCKET]);
    close(fds[FORK_LIFELINE]);
  }
  close(fds[FORK_LOG]);
  return pid == 0;
}

static void prepare_to_fork(void) {
  backtrace(&(void *){NULL}, 1); // The first call loads a library.
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  signal(SIGCHLD, SIG_IGN); // Every fork is a child of this process, however deep.
}

static void begin_as_fork(void) {
  signal(SIGCHLD, SIG_DFL);
  on_exit(on_exiting, NULL);
  watch_for_death();
  say_done(true, own_pid, 0);
  flush();
}

char *serve_door(int door, AgentRequest *request, int *file) {
  prepare_to_fork();
  int fds[FORK_FDS];
  do
    free(receive(door, request, fds));
  while (!part(fork(), fds));
  close(door);
  begin_as_fork();
  char *data = receive(channel, request, fds);
  *file = fds[0];
  return data;
}

void serve_listener(int listener, int lifeline_of_shell) {
  prepare_to_fork();
  for (bool is_fork = false; !is_fork;) {
    struct pollfd events[] = {{listener, POLLIN}, {lifeline_of_shell, POLLIN}};
    poll(events, 2, -1);
    if (events[1].revents)
      _exit(0);
    int door = events[0].revents ? accept(listener, NULL, NULL) : -1, fds[FORK_FDS];
    AgentRequest request;
    if (wire_peer(door) && wire_receive(door, &request, sizeof request, fds, FORK_FDS)) {
      if (request.kind != ASK_FORK)
        _exit(0);
      is_fork = part(fork(), fds);
    }
    close(door);
  }
  close(listener);
  begin_as_fork();
}

static void say_texts(TextKind kind, const uint64_t *addresses, size_t count) {
  static const SymbolKey printers[] = {[TEXT_NAME] = SYMBOL_PRINT_NAME,
                                       [TEXT_TYPE] = SYMBOL_PRINT_TYPE,
                                       [TEXT_ATTRIBUTE] = SYMBOL_PRINT_ATTRIBUTE};
  char place[PATH_MAX];
  for (size_t i = 0; i < count; i++)
    if (kind == TEXT_PLACE)
      say((AgentMessage){SAY_TEXT},
          (Text){place, place_of((void *)addresses[i], place, sizeof place)});
    else
      say_printed(printers[kind], &addresses[i]);
}

static void relocate(const Relocation *each, size_t count) {
  const char *file = (const char *)(each + count);
  for (; count--; each++) {
    Op *op = (Op *)each->op;
    op->location = CALL(void *, NEW_LOCATION, void *, Text, unsigned,
                        unsigned)(ir_context(), (Text){file, strlen(file)}, each->line, 0);
    say((AgentMessage){SAY_OP, .op.location = (Word)op->location}, (Text){0});
  }
}

static bool copy_bytes(const AgentBytes *each, size_t count, FILE *out) {
  for (; count--; each++)
    fwrite((const void *)each->address, 1, each->length, out);
  return true;
}

static bool write_into(int fd, const AgentRequest *request, Text data) {
  FILE *out = fdopen(fd, "w");
  bool ok = out && (request->kind == ASK_PRINT  ? print_ir(request, data, out)
                    : request->kind == ASK_COPY ? copy_bytes((const AgentBytes *)data.data,
                                                             data.length / sizeof(AgentBytes), out)
                                                : print_bytecode(data, out));
  return ok && !ferror(out) && fclose(out) == 0;
}

static bool answer(const AgentRequest *request, Text data, const int *fds, uint64_t words[2]) {
  Op *subject = request->subject ? (Op *)request->subject : root;
  switch ((AgentAsk)request->kind) {
  case ASK_FORK: {
    pid_t pid = fork_sibling();
    words[0] = part(pid, fds) ? own_pid : pid;
    return pid >= 0;
  }
  case ASK_LOAD:
    return live_load(fds[0], (Text){data.data, strlen(data.data)});
  case ASK_PASSES:
    live_list_passes();
    return true;
  case ASK_BUILD:
    return passes_build(data);
  case ASK_RUN:
    watch_for_death();
    return passes_run(data, request->flags);
  case ASK_VERIFY:
    return CALL(bool, VERIFY, Op *, bool)(root, true);
  case ASK_PRINT:
  case ASK_COPY:
  case ASK_BYTECODE: {
    bool ok = write_into(fds[0], request, data);
    words[0] = errno;
    return ok;
  }
  case ASK_FINGERPRINT:
    ir_fingerprint(subject, words);
    return true;
  case ASK_OPS:
    ir_list(subject, request->flags & OPS_TYPES);
    return true;
  case ASK_TEXTS:
    say_texts(request->subject, (const uint64_t *)data.data, data.length / sizeof(uint64_t));
    return true;
  case ASK_DIALECTS:
    passes_list_dialects();
    return true;
  case ASK_RELOCATE:
    relocate((const Relocation *)data.data, request->flags);
    return true;
  case ASK_LEGALITY:
    rewrites_list_legality();
    return true;
  default:
    words[0] = blobs_last_size();
    return request->kind == ASK_LAYOUT && ir_layout_holds();
  }
}

/// Gives the request that lets the passes go on, and its bytes.
static char *serve(AgentRequest *request) {
  for (;;) {
    flush();
    int fds[FORK_FDS];
    char *data = receive(channel, request, fds);
    if (request->kind == ASK_RESUME || request->kind == ASK_REPLAY) {
      resumption = request->kind == ASK_RESUME ? request->flags : 0;
      return data;
    }
    uint64_t words[2] = {0};
    bool ok = answer(request, (Text){data, request->length}, fds, words);
    fflush(NULL);
    say_done(ok, words[0], words[1]);
    free(data);
  }
}

char *serve_moment(Op *op, bool ok, uint64_t trail, AgentRequest *request) {
  root = op;
  fflush(NULL);
  say_done(ok, trail, 0);
  char *data = serve(request);
  watch_for_death();
  return data;
}

void serve_op(Op *op) {
  watch_for_death();
  serve_moment(op, true, 0, &(AgentRequest){0});
  _exit(0);
}
