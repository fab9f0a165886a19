// Structs that describe themselves, so that one piece of code can send, copy and show them all.
#ifndef MLIRSH_PROTOCOL_RECORD_H
#define MLIRSH_PROTOCOL_RECORD_H

#include "lib/support/text.h"

/// The kinds of field in messages.def, with their C types.
typedef enum {
  FIELD_FLAG,     ///< bool
  FIELD_INT,      ///< int
  FIELD_LONG,     ///< int64_t
  FIELD_REAL,     ///< double
  FIELD_OPTIONAL, ///< OptionalInt
  FIELD_PLAIN,    ///< Any type that can be copied byte for byte.
  FIELD_TEXT,     ///< const char *, or null
  FIELD_BYTES,    ///< Span. Once it has been sent, it is aligned for numbers and a NUL follows it.
  FIELD_TEXTS,    ///< A list of strings that ends with a null; or null.
  FIELD_INTS,     ///< IntList
  FIELD_MAP,      ///< json_t *, an object whose keys are data, such as op names; or null.
  FIELD_INLINE,   ///< Another record.
  FIELD_ONE,      ///< A pointer to another record, or null.
  FIELD_MANY,     ///< A list of other records.
} FieldKind;

typedef struct {
  bool given;
  int value;
} OptionalInt;

#define LIST_OF(Type)                                                                              \
  struct {                                                                                         \
    Type *at;                                                                                      \
    int count;                                                                                     \
  } // NOLINT(bugprone-macro-parentheses)
typedef LIST_OF(int) IntList;

/// Appends to a list whose `at` is null or came from an earlier append. Free that with g_free.
#define LIST_APPEND(list, ...)                                                                     \
  ((list).at = list_make_room((list).at, (list).count, sizeof *(list).at),                         \
   (list).at[(list).count++] = (__VA_ARGS__))
void *list_make_room(void *items, int count, size_t size);

/// Visits each item of a list by its address.
// NOLINTBEGIN(bugprone-macro-parentheses): the name is declared.
#define EACH_ITEM(name, list)                                                                      \
  for (__typeof__(*(list).at) *name = (list).at; name && name < (list).at + (list).count; name++)
// NOLINTEND(bugprone-macro-parentheses)

/// For FIELD_TEXTS: an array that owns its strings, and its contents as a field takes them.
static inline GPtrArray *texts_new(void) {
  return g_ptr_array_new_null_terminated(1, g_free, true);
}
static inline const char *const *texts_of(const GPtrArray *texts) {
  return (const char *const *)texts->pdata;
}
static inline guint texts_count(const char *const *texts) {
  return texts ? g_strv_length((char **)texts) : 0;
}
/// Null past the end.
static inline const char *texts_at(const char *const *texts, guint index) {
  return index < texts_count(texts) ? texts[index] : NULL;
}

typedef struct RecordType RecordType;

typedef struct {
  const char *name;
  FieldKind kind;
  size_t offset;
  size_t size;
  const RecordType *(*inner)(void);
} Field;

struct RecordType {
  size_t size;
  const Field *fields; ///< Ends with one that has no name.
};

/// A record that a program fills in owns nothing. Those that come from here own all that they point
/// to, and record_free frees it.
void *record_decode(const RecordType *type, Span bytes);
/// The same without a copy: it takes over memory from g_malloc, or points into memory that is
/// aligned as that is and outlives it.
void *record_adopt(const RecordType *type, char *bytes, size_t length);
void *record_borrow(const RecordType *type, Span bytes);
void *record_copy(const RecordType *type, const void *record);
void record_free(void *record);

/// A null record is encoded as one that is all zeros.
GString *record_encode(const RecordType *type, const void *record);
/// An object with the names of the fields as keys. Null and absent fields are left out.
json_t *record_to_json(const RecordType *type, const void *record);

#endif
