// Running the user's own passes in a fork of a recorded program.
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/agent.h"

/// The program's handlers may keep errors to themselves. An engine that has none prints them.
static void emit_plainly(void *engine __attribute__((unused)), void *diagnostic) {
  static Storage without_handlers;
  CALL(void, EMIT, Storage *, void *)(&without_handlers, diagnostic);
}

static bool refuse(const char *reason) {
  fprintf(stderr, "error: %s\n", reason);
  return false;
}

static void flush_standard_output(void) {
  enum { START = 2, END = 4 }; // Of what a raw_ostream has in its buffer.
  Word *out = functions[SYMBOL_STANDARD_OUTPUT] ? CALL(Word *, STANDARD_OUTPUT, void)() : NULL;
  if (out && out[END] != out[START])
    CALL(void, FLUSH, void *)(out);
  fflush(NULL);
}

static Text read_all(int file) {
  struct stat status;
  char *text = fstat(file, &status) == 0 ? calloc(1, status.st_size + 1) : NULL;
  size_t length = 0;
  for (ssize_t count = 1; text && count > 0; length += count > 0 ? count : 0)
    count = pread(file, text + length, status.st_size - length, (off_t)length);
  return (Text){text, length};
}

bool live_load(int file, Text name) {
  static const SymbolKey needed[] = {SYMBOL_PARSE_TEXT,     SYMBOL_NEW_MANAGER,
                                     SYMBOL_FREE_MANAGER,   SYMBOL_ENABLE_VERIFIER,
                                     SYMBOL_PARSE_PIPELINE, SYMBOL_LOADED_DIALECTS};
  for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
    if (!functions[needed[i]])
      return refuse("the program cannot read IR or a pipeline from text");
  hook(SYMBOL_RUN_MANAGER, functions[SYMBOL_RUN_MANAGER]);
  hook(SYMBOL_EMIT, emit_plainly);
  int log = dup(STDERR_FILENO); // The program may report that run as a failure.
  dup2(nowhere, STDOUT_FILENO);
  dup2(nowhere, STDERR_FILENO);
  passes_load_dialects(record_manager_now());
  flush_standard_output();
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  close(log);
  Storage config = {{(Word)ir_context(), true}}; // A ParserConfig that verifies.
  void *block = ir_new_block();
  Text text = read_all(file);
  blobs_keep_names(true);
  bool ok = CALL(bool, PARSE_TEXT, Text, void *, Storage *, Text, void *)(text, block, &config,
                                                                          name, NULL);
  blobs_keep_names(false);
  free((void *)text.data);
  root = ok ? ir_take_only_op(block) : root;
  return ok && (root || refuse("the text must have one op at its top, such as a module"));
}

// ---- The registries

/// A StringMapEntry with a PassRegistryEntry, which starts with two std::strings.
typedef struct {
  size_t key_length;
  struct {
    Text text;
    Word room[2];
  } name, description;
} Entry;

static void describe(const Entry *entry) {
  enum { INDENT = 6, WIDE = 200 };
  if (functions[SYMBOL_PRINT_HELP] && functions[SYMBOL_STANDARD_OUTPUT]) {
    CALL(void, PRINT_HELP, const void *, size_t, size_t)(&entry->name, INDENT, WIDE);
    flush_standard_output();
    return;
  }
  if (entry->key_length == entry->name.text.length) // An older std::string is laid out otherwise.
    dprintf(STDOUT_FILENO,
            "      --%.*s - %.*s\n        --" ANY_OPTION
            "=<value> - The program does not list them\n",
            (int)entry->name.text.length, entry->name.text.data,
            (int)entry->description.text.length, entry->description.text.data);
}

static void list_registry(SymbolKey key, const char *heading) {
  enum { LOWEST_ADDRESS = 1 << 20 };
  const Word *map = functions[key] ? *(Word **)functions[key] : NULL;
  dprintf(STDOUT_FILENO, "\n    %s:\n", heading);
  if (!map || !*map)
    return;
  map += *map < LOWEST_ADDRESS; // A count of its changes may come first.
  const Entry *const *buckets = (const Entry *const *)map[0];
  for (uint32_t i = 0; i < (uint32_t)map[1]; i++)
    if ((intptr_t)buckets[i] > 0)
      describe(buckets[i]);
}

void live_list_passes(void) {
  list_registry(SYMBOL_PASSES, "Passes");
  list_registry(SYMBOL_PIPELINES, "Pass Pipelines");
}
