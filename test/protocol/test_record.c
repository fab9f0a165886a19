// Random records of every type in messages.def come back as they were sent, and bytes that were cut
// short or damaged are refused or give a record that is safe to read.
#include "lib/protocol/messages.h"
#include "lib/support/json.h"

enum { SEED = 1, ROUNDS = 20, DAMAGES = 30, LONGEST = 3 };

static const RecordType *(*const types[])(void) = {
#define RECORD(Type, ...) Type##_type,
#define QUERY(...)
#include "lib/protocol/messages.def"
#include "lib/protocol/undefine.def"
};

typedef LIST_OF(char) AnyList;

/// Makes records, and owns what they point to.
typedef struct {
  GRand *chance;
  GPtrArray *blocks;
  json_t *maps;
} Maker;

static int below(const Maker *maker, size_t limit) {
  return g_rand_int_range(maker->chance, 0, (int)limit);
}

static void *zeros(const Maker *maker, size_t size) {
  void *block = g_malloc0(size + 1);
  g_ptr_array_add(maker->blocks, block);
  return block;
}

/// Bytes that are `least` or more, with a NUL after them.
static char *noise(const Maker *maker, size_t length, int least) {
  char *bytes = zeros(maker, length);
  for (size_t i = 0; i < length; i++)
    bytes[i] = (char)g_rand_int_range(maker->chance, least, 256);
  return bytes;
}

static void fill_record(const Maker *maker, const RecordType *type, char *record);

static char *make_records(const Maker *maker, const RecordType *type, int count) {
  char *first = zeros(maker, count * type->size);
  for (int i = 0; i < count; i++)
    fill_record(maker, type, first + i * type->size);
  return first;
}

static void fill_field(const Maker *maker, const Field *field, void *at) {
  if (!below(maker, 4))
    return; // It stays null, absent or zero.
  int count = below(maker, LONGEST + 1);
  switch (field->kind) {
  case FIELD_FLAG:
    *(bool *)at = true;
    break;
  case FIELD_OPTIONAL:
    *(OptionalInt *)at = (OptionalInt){.given = true, .value = count - 1};
    break;
  case FIELD_TEXT:
    *(char **)at = noise(maker, count, 1);
    break;
  case FIELD_BYTES:
    *(Span *)at = (Span){.data = noise(maker, count, 0), .length = count};
    break;
  case FIELD_TEXTS: {
    char **texts = *(char ***)at = (char **)zeros(maker, (count + 1) * sizeof(char *));
    for (int i = 0; i < count; i++)
      texts[i] = noise(maker, below(maker, LONGEST + 1), 1);
    break;
  }
  case FIELD_INTS:
    *(IntList *)at = (IntList){.at = (int *)noise(maker, count * sizeof(int), 0), .count = count};
    break;
  case FIELD_MAP:
    *(json_t **)at = count ? json_pack("{si}", "arith.addi", count) : json_object();
    json_array_append_new(maker->maps, *(json_t **)at);
    break;
  case FIELD_INLINE:
    fill_record(maker, field->inner(), at);
    break;
  case FIELD_ONE:
    *(char **)at = make_records(maker, field->inner(), 1);
    break;
  case FIELD_MANY:
    *(AnyList *)at = (AnyList){.at = make_records(maker, field->inner(), count), .count = count};
    break;
  default:
    memcpy(at, noise(maker, field->size, 0), field->size);
  }
}

static void fill_record(const Maker *maker, const RecordType *type, char *record) {
  for (const Field *field = type->fields; field->name; field++)
    fill_field(maker, field, record + field->offset);
}

static void expect_records(const RecordType *type, const char *sent, const char *got, int count);

static void expect_field(const Field *field, const void *sent, const void *got) {
  const AnyList *sent_list = sent, *got_list = got;
  switch (field->kind) {
  case FIELD_OPTIONAL:
    g_assert_cmpint(((const OptionalInt *)sent)->given, ==, ((const OptionalInt *)got)->given);
    g_assert_cmpint(((const OptionalInt *)sent)->value, ==, ((const OptionalInt *)got)->value);
    break;
  case FIELD_TEXT:
    g_assert_cmpstr(*(char *const *)sent, ==, *(char *const *)got);
    break;
  case FIELD_BYTES: {
    const Span *before = sent, *after = got;
    g_assert_cmpint(!before->data, ==, !after->data);
    g_assert_cmpmem(before->data, before->length, after->data, after->length);
    g_assert_cmpuint((uintptr_t)after->data % sizeof(uint64_t), ==, 0);
    g_assert_true(!after->data || !after->data[after->length]);
    break;
  }
  case FIELD_TEXTS:
    g_assert_cmpstrv(*(const char *const *const *)sent, *(const char *const *const *)got);
    break;
  case FIELD_INTS:
    g_assert_cmpmem(sent_list->at, sent_list->count * sizeof(int), got_list->at,
                    got_list->count * sizeof(int));
    break;
  case FIELD_MAP: {
    const json_t *before = *(json_t *const *)sent, *after = *(json_t *const *)got;
    g_assert_true(before ? json_equal(before, after) : !after);
    break;
  }
  case FIELD_INLINE:
    expect_records(field->inner(), sent, got, 1);
    break;
  case FIELD_ONE:
    expect_records(field->inner(), *(char *const *)sent, *(char *const *)got, 1);
    break;
  case FIELD_MANY:
    g_assert_cmpint(sent_list->count, ==, got_list->count);
    expect_records(field->inner(), sent_list->at, got_list->at, sent_list->count);
    break;
  default:
    g_assert_cmpmem(sent, field->size, got, field->size);
  }
}

static void expect_records(const RecordType *type, const char *sent, const char *got, int count) {
  g_assert_cmpint(!sent, ==, !got);
  for (int i = 0; sent && got && i < count; i++)
    for (const Field *field = type->fields; field->name; field++) {
      size_t offset = i * type->size + field->offset;
      expect_field(field, sent + offset, got + offset);
    }
}

typedef struct {
  const Maker *maker;
  const RecordType *type;
  const char *record;
  Span bytes;
} SentRecord;

static void for_each_sample(void (*check)(const SentRecord *)) {
  g_autoptr(GRand) chance = g_rand_new_with_seed(SEED);
  for (size_t i = 0; i < G_N_ELEMENTS(types) * ROUNDS; i++) {
    g_autoptr(GPtrArray) blocks = g_ptr_array_new_with_free_func(g_free);
    Maker maker = {.chance = chance, .blocks = blocks, .maps = json_array()};
    const RecordType *type = types[i / ROUNDS]();
    const char *record = make_records(&maker, type, 1);
    g_autoptr(GString) bytes = record_encode(type, record);
    check(&(SentRecord){.maker = &maker,
                        .type = type,
                        .record = record,
                        .bytes = {.data = bytes->str, .length = bytes->len}});
    json_decref(maker.maps);
  }
}

static void comes_back(const SentRecord *sample) {
  void *results[] = {record_decode(sample->type, sample->bytes),
                     record_borrow(sample->type, sample->bytes),
                     record_copy(sample->type, sample->record)};
  for (size_t i = 0; i < G_N_ELEMENTS(results); i++) {
    expect_records(sample->type, sample->record, results[i], 1);
    record_free(results[i]);
  }
}

static void is_refused_when_cut(const SentRecord *sample) {
  size_t whole = sample->bytes.length;
  for (size_t lost = 1; lost <= whole; lost += 1 + below(sample->maker, lost))
    g_assert_null(
        record_decode(sample->type, (Span){.data = sample->bytes.data, .length = whole - lost}));
}

/// Copying what was decoded follows each of its pointers.
static void is_safe_when_damaged(const SentRecord *sample) {
  size_t length = sample->bytes.length;
  for (int i = 0; i < DAMAGES; i++) {
    char *bytes = g_memdup2(sample->bytes.data, length);
    size_t start = below(sample->maker, length), run = 1 + below(sample->maker, sizeof(uint64_t));
    const int values[] = {0, 1, 2, 0xff, below(sample->maker, 256)};
    memset(bytes + start, values[i % G_N_ELEMENTS(values)], MIN(run, length - start));
    void *decoded = record_adopt(sample->type, bytes, length);
    void *copy = record_copy(sample->type, decoded);
    g_assert_cmpint(!decoded, ==, !copy);
    record_free(copy);
    record_free(decoded);
  }
}

static void round_trips(void) {
  for_each_sample(comes_back);
}

static void cut_bytes(void) {
  for_each_sample(is_refused_when_cut);
}

static void damaged_bytes(void) {
  for_each_sample(is_safe_when_damaged);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/record/round-trips", round_trips);
  g_test_add_func("/record/cut", cut_bytes);
  g_test_add_func("/record/damaged", damaged_bytes);
  return g_test_run();
}
