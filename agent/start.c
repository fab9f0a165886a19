// From the program's start to the point at which it holds a module and would run its passes.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/agent.h"
#include "agent/wire.h"

static int door = -1;
static const char *input_name;
static int input_file;

typedef struct {
  FILE *out;
  size_t count, known;
} Greeting;

static int write_object(struct dl_phdr_info *object, size_t size __attribute__((unused)),
                        void *data) {
  Greeting *greeting = data;
  fprintf(greeting->out, "%s%zu %s\n", greeting->count++ < greeting->known ? "=" : "",
          object->dlpi_addr, object->dlpi_name);
  return 0;
}

/// True if the files that are new have MLIR.
static bool greet(AgentTable *table) {
  static size_t known;
  char *objects = NULL;
  size_t length = 0;
  Greeting greeting = {open_memstream(&objects, &length), .known = known};
  dl_iterate_phdr(write_object, &greeting);
  fclose(greeting.out);
  const char *name = getenv(AGENT_VARIABLE);
  int usher = name && greeting.count > known ? wire_connect(name) : -1;
  known = greeting.count;
  bool ok = usher >= 0 && wire_send(usher, objects, length + 1, NULL, 0) &&
            wire_receive(usher, table, sizeof *table, &door, 1);
  free(objects);
  close(usher);
  return ok && table->version == AGENT_VERSION && table->has_mlir;
}

/// The usher has put the agent first.
static void leave_environment(void) {
  const char *others = strchr(getenv("LD_PRELOAD") ?: "", ':');
  if (others)
    setenv("LD_PRELOAD", others + 1, true);
  else
    unsetenv("LD_PRELOAD");
  unsetenv(AGENT_VARIABLE);
}

typedef struct {
  const char **at;
  size_t count;
} Arguments;

/// The arguments, and then the words. They are never freed, since LLVM keeps some.
static Arguments extend(Arguments arguments, Text words) {
  Arguments all = {calloc(arguments.count + words.length + 1, sizeof *all.at), arguments.count};
  memcpy((void *)all.at, (void *)arguments.at, arguments.count * sizeof *all.at);
  for (const char *word = words.data; word < words.data + words.length; word += strlen(word) + 1)
    all.at[all.count++] = word;
  return all;
}

#define PARSE CALL(bool, PARSE_FLAGS, int, const char **, Text, Word, Word, Word, Word)
#define PARSE_INTO CALL(bool, PARSE_FLAGS_INTO, void *, Arguments, Text, Word, Word, Word)

static void *flags_context;

void flags_parse(Text words) {
  Arguments all = extend((Arguments){(const char *[]){program_invocation_name}, 1}, words);
  if (flags_context)
    PARSE_INTO(flags_context, all, (Text){"", 0}, 0, 0, 0);
  else
    PARSE((int)all.count, all.at, (Text){"", 0}, 0, 0, 0, 0);
}

static bool take_over(void *manager, Op *op) {
  if (!root)
    serve_op(op);
  return CALL(bool, RUN_MANAGER, void *, Op *)(manager, op);
}

static Text find_nothing(void) {
  return (Text){0};
}

/// The program has registered all that it has. It waits here, and each fork of it goes on to read
/// a module with flags of its own.
static Arguments wait_for_flags(Arguments own, void *context) {
  if (door < 0)
    return own;
  flags_context = context;
  leave_environment();
  hook(SYMBOL_RUN_MANAGER, take_over);
  hook(SYMBOL_FIND_EXPECTED, find_nothing);
  print_start();
  AgentRequest request;
  input_name = serve_door(door, &request, &input_file);
  door = -1;
  size_t skipped = strlen(input_name) + 1;
  return extend(own, (Text){input_name + skipped, request.length - skipped});
}

static bool parse_flags(int count, const char **own, Text overview, Word a, Word b, Word c,
                        Word d) {
  Arguments all = wait_for_flags((Arguments){own, count}, NULL);
  return PARSE((int)all.count, all.at, overview, a, b, c, d);
}

static bool parse_flags_into(void *context, Arguments own, Text overview, Word a, Word b, Word c) {
  return PARSE_INTO(context, wait_for_flags(own, context), overview, a, b, c);
}

static AgentTable table;
static bool is_recorded;

/// Each library calls this as it is loaded, if it is defined; it is meant for gprof. A wrapper
/// around dlopen would change where libraries are looked for.
EXPORTED void __gmon_start__(void) {
  int problem = errno;
  if (is_recorded && !nowhere && greet(&table)) {
    if (functions[SYMBOL_RUN_MANAGER])
      record_note_problem("it loads several copies of MLIR, and only the first is recorded");
    else if (hooks_adopt(&table))
      record_start();
  }
  errno = problem;
}

/// A launcher script is a program without MLIR, which hands the agent on.
__attribute__((constructor)) static void start(void) {
  is_recorded = record_is_wanted();
  __gmon_start__();
  if (is_recorded || !getenv(AGENT_VARIABLE) || !greet(&table) || !hooks_adopt(&table))
    return;
  hook(SYMBOL_PARSE_FLAGS, parse_flags);
  hook(SYMBOL_PARSE_FLAGS_INTO, parse_flags_into);
}

// ---- The program opens its input by the name that locations are to have, and gets mlirsh's copy.

/// False if a replay is about to write.
static bool note_opening(const char *path, bool only_reads) {
  if (path && strncmp(path, "/proc/", strlen("/proc/")) != 0 &&
      strncmp(path, "/sys/", strlen("/sys/")) != 0)
    record_note_file();
  if (watch & WATCH_FILES && only_reads && path && *path)
    say((AgentMessage){SAY_OPENED}, (Text){path, strlen(path)});
  return only_reads || !nowhere;
}

EXPORTED int open(const char *path, int flags, ...) {
  static int (*real)(const char *, int, ...);
  va_list rest;
  va_start(rest, flags);
  mode_t mode = va_arg(rest, mode_t);
  va_end(rest);
  if (input_name && strcmp(path, input_name) == 0) {
    input_name = NULL;
    return input_file;
  }
  if (!note_opening(path, (flags & O_ACCMODE) == O_RDONLY))
    return dup(nowhere);
  if (!real)
    real = dlsym(RTLD_NEXT, "open64");
  return real(path, flags, mode);
}

EXPORTED FILE *fopen(const char *path, const char *mode) {
  static FILE *(*real)(const char *, const char *);
  if (!note_opening(path, *mode == 'r'))
    return fdopen(dup(nowhere), mode);
  if (!real)
    real = dlsym(RTLD_NEXT, "fopen64");
  return real(path, mode);
}

EXPORTED int open64(const char *path, int flags, ...) __attribute__((alias("open")));
EXPORTED FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
