// Printing IR with the program's own printer, without encoding the constants that are elided.
#define XXH_INLINE_ALL
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "agent/agent.h"

enum { TABLE_START = 2, TABLE_WORDS = 32, EXTERNAL_BUFFER = 2, QUICKLY_HASHED = 64 << 10 };

static const char ELIDED[] = "dense_resource<__elided__>";

// ---- The stream is a raw_fd_ostream with no buffer, whose virtual table leads here.

static FILE *sink;
static bool counts_lines;
static uint64_t lines, written;

static void write_to_sink(void *stream __attribute__((unused)), const char *data, size_t length) {
  written += fwrite_unlocked(data, 1, length, sink);
  for (const char *at = data; counts_lines && (at = memchr(at, '\n', data + length - at)); at++)
    lines++;
}

/// MLIR asks, to learn whether an attribute has printed itself.
static uint64_t position_in_sink(void) {
  return written;
}

void *stream_to(FILE *file) {
  static Storage stream;
  static void *table[TABLE_WORDS];
  void ***table_of_stream = (void ***)&stream;
  sink = file;
  if (*table_of_stream)
    return &stream;
  CALL(void, NEW_STREAM, Storage *, int, bool, bool, int)(&stream, fileno(stderr), false, true, 0);
  memcpy((void *)table, (void *)(*table_of_stream - TABLE_START), sizeof table);
  for (int i = 0; i + 1 < TABLE_WORDS; i++)
    if (table[i] == functions[SYMBOL_STREAM_SINK]) {
      table[i] = write_to_sink;
      table[i + 1] = position_in_sink;
    }
  *table_of_stream = table + TABLE_START;
  return &stream;
}

void say_printed(SymbolKey print, const void *object) {
  static char *text;
  static size_t length;
  static FILE *file;
  file = file ?: open_memstream(&text, &length);
  fseek(file, 0, SEEK_SET);
  ((void (*)(const void *, void *, bool))functions[print])(object, stream_to(file), false);
  fflush(file);
  say((AgentMessage){SAY_TEXT}, (Text){text, length});
}

// ---- Resources

/// DialectResourceBlobManager::BlobEntry.
typedef struct {
  Text key, bytes;
  Word alignment, deleter[4];
  uint8_t is_mutable;
  _Alignas(Word) uint8_t has_blob;
} BlobEntry;

typedef struct Blob {
  BlobEntry *entry;
  void *manager;
  Text seen;
  uint64_t seen_contents; // A hash, or 0.
  uint64_t changes;       // So that new bytes at an old address are not taken for the old ones.
  struct Blob *next;
} Blob;

static Blob *blobs;
static uint64_t blob_changes;
static void *other_resources; // Those that no dialect reads, such as a reproducer's.

static Blob *reusable; // From here on, the list has those of IR that is given up.

static BlobEntry *add_blob(void *manager, Text key, void *bytes) {
  for (Blob *old = reusable; old; old = old->next)
    if (old->manager == manager && old->entry->key.length == key.length &&
        memcmp(old->entry->key.data, key.data, key.length) == 0)
      return old->entry;
  Blob *blob = malloc(sizeof *blob);
  *blob = (Blob){CALL(BlobEntry *, ADD_BLOB, void *, Text, void *)(manager, key, bytes), manager};
  while (!__atomic_compare_exchange_n(&blobs, &blob->next, blob, true, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED))
    continue;
  return blob->entry;
}

/// An entry that has no blob has anything in its place, but that stays as it is.
static uint64_t identity_of(Blob *blob) {
  if (memcmp(&blob->seen, &blob->entry->bytes, sizeof blob->seen) != 0) {
    blob->seen = blob->entry->bytes;
    blob_changes += blob->changes++ > 0;
  }
  return XXH3_64bits_withSeed(&blob->seen, sizeof blob->seen, blob->changes);
}

/// The bytes that a pass may change where they are.
static Text writable(const Blob *blob) {
  return blob->entry->has_blob == 1 && blob->entry->is_mutable == 1 ? blob->entry->bytes
                                                                    : (Text){0};
}

static uint64_t hash_of(Text bytes) {
  return XXH3_64bits(bytes.data, bytes.length);
}

uint64_t blobs_fingerprint(void) {
  uint64_t sum = 0;
  for (Blob *blob = blobs; blob; blob = blob->next)
    sum += identity_of(blob) + hash_of(writable(blob));
  return sum;
}

uint64_t blobs_count_changes(bool *is_partial) {
  size_t budget = 256 << 10;
  for (Blob *blob = blobs; blob; blob = blob->next) {
    identity_of(blob);
    Text bytes = writable(blob);
    bool is_read = bytes.length <= budget;
    *is_partial |= !is_read;
    budget -= is_read ? bytes.length : 0;
    uint64_t contents = is_read ? hash_of(bytes) : 0;
    blob_changes += contents && blob->seen_contents && contents != blob->seen_contents;
    blob->seen_contents = contents;
  }
  return blob_changes;
}

static _Thread_local enum { NOT_FREEING, FREEING, HAS_FREED } freeing;

/// An entry lies in the buffer of its map, after the length of its key and before that key.
static void free_buffer(Word *buffer, size_t size, size_t alignment) {
  static BlobEntry gone;
  const BlobEntry *entry = (const BlobEntry *)(buffer + 1);
  if (freeing && size > sizeof *buffer + sizeof *entry &&
      (Word)entry->key.data + *buffer + 1 == (Word)buffer + size)
    for (Blob *blob = blobs; blob; blob = blob->next)
      if (blob->entry == entry)
        *blob = (Blob){&gone, .next = blob->next};
  freeing = freeing ? HAS_FREED : NOT_FREEING;
  CALL(void, FREE_BUFFER, void *, size_t, size_t)(buffer, size, alignment);
}

void blobs_follow(void) {
  hook(SYMBOL_ADD_BLOB, add_blob);
  hook(SYMBOL_FREE_BUFFER, free_buffer);
}

void blobs_free_context(void *context) {
  freeing = FREEING;
  CALL(void, FREE_CONTEXT, void *)(context);
  if (freeing != HAS_FREED) // The compiler has inlined it, so any of them may be gone.
    __atomic_store_n(&blobs, NULL, __ATOMIC_RELAXED);
  freeing = NOT_FREEING;
}

void blobs_keep_names(bool keeps) {
  reusable = keeps ? blobs : NULL;
}

size_t blobs_last_size(void) {
  return blobs ? blobs->entry->bytes.length : 0;
}

static AgentRequest printing;

static uint64_t tag_of(Text bytes) {
  bool by_address = printing.flags & PRINT_BY_ADDRESS && bytes.length > QUICKLY_HASHED;
  for (Blob *blob = blobs; by_address && blob; blob = blob->next)
    if (blob->entry->bytes.data == bytes.data && !writable(blob).length)
      return identity_of(blob);
  return hash_of(bytes);
}

/// MLIR encodes a blob before it finds it too long, so it gets one that is only just so. With tags,
/// that one holds the tag.
static void print_blob(void *builder, Text key, Text bytes, unsigned alignment) {
  uint64_t *stand_in = bytes.length >= printing.subject ? calloc(1, printing.subject) : NULL;
  if (printing.flags & PRINT_BLOBS)
    say((AgentMessage){SAY_BLOB, .words = {(Word)bytes.data, bytes.length}}, key);
  if (stand_in) {
    *stand_in = printing.flags & (PRINT_BY_ADDRESS | PRINT_BY_CONTENT) ? tag_of(bytes) : 0;
    bytes = (Text){(const char *)stand_in, printing.subject};
  }
  CALL(void, PRINT_BLOB, void *, Text, Text, unsigned)(builder, key, bytes, alignment);
  free(stand_in);
}

static void *keep_resources(void *map, Text key) {
  other_resources = root ? other_resources : map;
  return CALL(void *, KEEP_RESOURCES, void *, Text)(map, key);
}

void print_start(void) {
  hook(SYMBOL_ADD_BLOB, add_blob);
  hook(SYMBOL_KEEP_RESOURCES, keep_resources);
  // What a pass prints must not wait in a buffer.
  CALL(void, SET_BUFFER, void *, char *, size_t, int)(CALL(void *, STANDARD_OUTPUT, void)(), NULL,
                                                      0, 0);
}

// ---- An elided constant is followed by its address, as lib/diff/elided.h has it.

static void *attribute;

static void print_attribute(void *printer, void *printed, int elision) {
  attribute = printed;
  CALL(void, PRINT_ANY_ATTRIBUTE, void *, void *, int)(printer, printed, elision);
}

static void *write_tagged(void *stream, const char *data, size_t length) {
  char tagged[sizeof ELIDED + 32];
  if (length == sizeof ELIDED - 1 && memcmp(data, ELIDED, length) == 0) {
    length = snprintf(tagged, sizeof tagged, "%.*s\x01%016zx>", (int)length - 1, ELIDED,
                      (Word)attribute);
    data = tagged;
  }
  return CALL(void *, WRITE, void *, const char *, size_t)(stream, data, length);
}

static void print_op(void *printer, Op *op) {
  say((AgentMessage){SAY_OP, .words = {lines + 1}, .op.address = (Word)op}, (Text){0});
  CALL(void, PRINT_OP, void *, Op *)(printer, op);
}

/// A program that is no tool may not have these as options.
static bool set_flags(Storage *flags, Text words) {
  static const struct {
    const char *word;
    SymbolKey setter;
  } all[] = {{"--mlir-print-op-generic", SYMBOL_PRINT_GENERIC},
             {"--mlir-print-debuginfo", SYMBOL_PRINT_LOCATIONS},
             {"--mlir-print-local-scope", SYMBOL_PRINT_LOCALLY},
             {"--mlir-print-assume-verified", SYMBOL_PRINT_TRUSTINGLY},
             {"--mlir-use-nameloc-as-prefix", SYMBOL_PRINT_LOCATION_NAMES},
             {"--mlir-print-value-users", SYMBOL_PRINT_USERS},
             {"--mlir-print-unique-ssa-ids", SYMBOL_PRINT_UNIQUE_IDS},
             {"--mlir-elide-elementsattrs-if-larger", SYMBOL_ELIDE_ELEMENTS},
             {"--mlir-elide-resource-strings-if-larger", SYMBOL_ELIDE_RESOURCES}};
  for (const char *word = words.data; word < words.data + words.length; word += strlen(word) + 1)
    for (size_t i = 0, length = strcspn(word, "="); i < sizeof all / sizeof *all; i++) {
      void (*set)(Storage *, long, bool) = functions[all[i].setter];
      if (strncmp(word, all[i].word, length) != 0)
        continue;
      if (set)
        set(flags, word[length] ? strtol(word + length + 1, NULL, 10) : true, false);
      else if (all[i].setter != SYMBOL_PRINT_TRUSTINGLY && all[i].setter != SYMBOL_ELIDE_RESOURCES)
        return false;
    }
  return true;
}

/// AsmState::LocationMap. It misses the line breaks inside an attribute, so the hook is better.
typedef struct {
  struct {
    Word op;
    unsigned line, column;
  } *buckets;
  unsigned used, erased, size;
} LineMap;

static void say_lines(const Storage *storage) {
  // In a build with assertions a count of its changes comes first, and the size is a word later.
  LineMap map;
  memcpy(&map, storage->words + (storage->words[3] != 0), sizeof map);
  for (unsigned i = 0; i < map.size; i++) // The key of an empty bucket is no op's address.
    say((AgentMessage){SAY_OP, .words = {map.buckets[i].line}, .op.address = map.buckets[i].op},
        (Text){0});
}

bool print_ir(const AgentRequest *request, Text words, FILE *out) {
  Storage flags, state;
  if (!nowhere)
    flags_parse(words);
  CALL(void, NEW_PRINT_FLAGS, Storage *)(&flags);
  errno = ENOTSUP;
  if (nowhere && !set_flags(&flags, words))
    return false;
  printing = *request;
  if (request->subject)
    hook(SYMBOL_PRINT_BLOB, print_blob);
  if (request->flags & PRINT_BY_ADDRESS) {
    hook(SYMBOL_PRINT_ANY_ATTRIBUTE, print_attribute);
    hook(SYMBOL_WRITE, write_tagged);
  }
  counts_lines = request->flags & PRINT_LINES;
  if (counts_lines)
    hook(SYMBOL_PRINT_OP, print_op);
  Storage map = {0};
  CALL(void, NEW_PRINT_STATE, Storage *, Op *, Storage *, Storage *,
       void *)(&state, root, &flags, counts_lines && !functions[SYMBOL_PRINT_OP] ? &map : NULL,
               other_resources);
  void *stream = stream_to(out);
  static char buffer[1 << 16];
  bool is_buffered = !(request->flags & ~PRINT_BLOBS);
  if (is_buffered)
    CALL(void, SET_BUFFER, void *, char *, size_t, int)(stream, buffer, sizeof buffer,
                                                        EXTERNAL_BUFFER);
  CALL(void, PRINT, Op *, void *, Storage *)(root, stream, &state);
  CALL(void, WRITE_BYTE, void *, char)(stream, '\n');
  if (is_buffered)
    CALL(void, FLUSH, void *)(stream);
  say_lines(&map);
  return true;
}

bool print_bytecode(Text producer, FILE *out) {
  Storage writer;
  errno = ENOTSUP;
  if (!functions[SYMBOL_WRITE_BYTECODE] || !functions[SYMBOL_NEW_PLAIN_WRITER])
    return false;
  if (other_resources)
    CALL(void, NEW_WRITER, Storage *, void *, Text)(&writer, other_resources, producer);
  else
    CALL(void, NEW_PLAIN_WRITER, Storage *, Text)(&writer, producer);
  return CALL(bool, WRITE_BYTECODE, Op *, void *, Storage *)(root, stream_to(out), &writer);
}
