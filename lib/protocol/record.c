// Both ends are one program, so numbers travel as they lie in memory. Whatever has a length is sent
// as that length plus one, or as 0 if it is null.
#include "lib/protocol/record.h"

#include "lib/support/json.h"

typedef LIST_OF(char) AnyList;

/// Lies before each record that owns what it points to.
typedef struct {
  GPtrArray *blocks;
  GPtrArray *maps;
} Owner;

typedef struct {
  Span rest;
  Owner *owner;
  bool is_broken;
} Decoder;

void *list_make_room(void *items, int count, size_t size) {
  return count & (count - 1) ? items : g_realloc_n(items, MAX(2 * count, 1), size);
}

/// Most fields are a few bytes, for which a call into GLib would be most of the work.
static inline void put_raw(GString *out, const void *data, size_t length) {
  size_t end = out->len + length;
  if (end >= out->allocated_len)
    g_string_set_size(out, end);
  memcpy(out->str + end - length, data, length);
  out->str[out->len = end] = '\0';
}

static void put_length(GString *out, bool is_there, uint64_t length) {
  length = is_there ? length + 1 : 0;
  put_raw(out, &length, sizeof length);
}

static void put_bytes(GString *out, const void *data, size_t length) {
  put_length(out, data, length);
  if (!data)
    return;
  put_raw(out, data, length);
  put_raw(out, "", 1);
}

/// What has to come before a number that is to lie at `offset`.
static size_t padding_at(size_t offset) {
  return -offset % sizeof(uint64_t);
}

static void put_text(GString *out, const char *text) {
  put_bytes(out, text, text ? strlen(text) : 0);
}

static void put_record(GString *out, const RecordType *type, const char *record);

static void put_records(GString *out, const RecordType *type, const char *first, int count) {
  put_length(out, first, count);
  for (int i = 0; first && i < count; i++)
    put_record(out, type, first + i * type->size);
}

static void put_field(GString *out, const Field *field, const void *at) {
  const AnyList *list = at;
  switch (field->kind) {
  case FIELD_TEXT:
    put_text(out, *(const char *const *)at);
    break;
  case FIELD_BYTES:
    put_raw(out, &(uint64_t){0}, padding_at(out->len));
    put_bytes(out, ((const Span *)at)->data, ((const Span *)at)->length);
    break;
  case FIELD_TEXTS: {
    char **texts = *(char **const *)at;
    put_length(out, texts, texts ? g_strv_length(texts) : 0);
    EACH_STRING (text, texts)
      put_text(out, text);
    break;
  }
  case FIELD_INTS:
    put_bytes(out, list->at, list->count * sizeof(int));
    break;
  case FIELD_MAP: {
    g_autofree char *text = *(json_t *const *)at ? json_to_line(*(json_t *const *)at) : NULL;
    put_text(out, text);
    break;
  }
  case FIELD_INLINE:
    put_record(out, field->inner(), at);
    break;
  case FIELD_ONE:
    put_records(out, field->inner(), *(const char *const *)at, 1);
    break;
  case FIELD_MANY:
    put_records(out, field->inner(), list->at, list->count);
    break;
  case FIELD_OPTIONAL: // Field by field, so that equal records give equal bytes.
    put_length(out, ((const OptionalInt *)at)->given, (unsigned)((const OptionalInt *)at)->value);
    break;
  default:
    put_raw(out, at, field->size);
  }
}

static void put_record(GString *out, const RecordType *type, const char *record) {
  for (const Field *field = type->fields; field->name; field++)
    put_field(out, field, record + field->offset);
}

GString *record_encode(const RecordType *type, const void *record) {
  g_autofree void *zeros = record ? NULL : g_malloc0(type->size);
  GString *out = g_string_new(NULL);
  put_record(out, type, record ?: zeros);
  return out;
}

static void *own(const Decoder *decoder, void *block) {
  g_ptr_array_add(decoder->owner->blocks, block);
  return block;
}

/// A worker's memory may have been wrecked by a pass, so nothing that it sends is trusted.
static const char *take(Decoder *decoder, size_t length) {
  decoder->is_broken |= length > decoder->rest.length;
  if (decoder->is_broken)
    return NULL;
  const char *start = decoder->rest.data;
  decoder->rest = span_between(start + length, span_end(decoder->rest));
  return start;
}

static uint64_t take_number(Decoder *decoder) {
  uint64_t number = 0;
  const char *bytes = take(decoder, sizeof number);
  if (bytes)
    memcpy(&number, bytes, sizeof number);
  return number;
}

/// The length plus one, of something whose items take at least a byte each.
static uint64_t take_length(Decoder *decoder) {
  uint64_t length = take_number(decoder);
  decoder->is_broken |= length > decoder->rest.length + 1;
  return decoder->is_broken ? 0 : length;
}

static Span take_bytes(Decoder *decoder) {
  uint64_t length = take_length(decoder);
  const char *bytes = length ? take(decoder, length) : NULL;
  decoder->is_broken |= bytes && bytes[length - 1];
  return bytes ? (Span){bytes, length - 1} : (Span){0};
}

static void take_record(Decoder *decoder, const RecordType *type, char *record);

static AnyList take_records(Decoder *decoder, const RecordType *type) {
  uint64_t length = take_length(decoder);
  AnyList list = {length ? own(decoder, g_malloc0_n(length, type->size)) : NULL,
                  length ? (int)length - 1 : 0};
  for (int i = 0; i < list.count; i++)
    take_record(decoder, type, list.at + i * type->size);
  return list;
}

static const char **take_texts(Decoder *decoder) {
  uint64_t length = take_length(decoder);
  const char **texts = length ? own(decoder, g_new0(const char *, length)) : NULL;
  for (uint64_t i = 0; i + 1 < length; i++)
    texts[i] = take_bytes(decoder).data;
  return texts;
}

static void take_field(Decoder *decoder, const Field *field, void *at) {
  switch (field->kind) {
  case FIELD_TEXT:
    *(const char **)at = take_bytes(decoder).data;
    break;
  case FIELD_BYTES:
    take(decoder, padding_at((uintptr_t)decoder->rest.data));
    *(Span *)at = take_bytes(decoder);
    break;
  case FIELD_TEXTS:
    *(const char ***)at = take_texts(decoder);
    break;
  case FIELD_INTS: {
    Span bytes = take_bytes(decoder);
    *(IntList *)at = (IntList){own(decoder, g_memdup2(bytes.data, bytes.length)),
                               (int)(bytes.length / sizeof(int))};
    break;
  }
  case FIELD_MAP: {
    Span text = take_bytes(decoder);
    json_t *map = text.data ? json_loadb(text.data, text.length, JSON_ALLOW_NUL, NULL) : NULL;
    g_ptr_array_add(decoder->owner->maps, *(json_t **)at = map);
    break;
  }
  case FIELD_INLINE:
    take_record(decoder, field->inner(), at);
    break;
  case FIELD_ONE:
    *(char **)at = take_records(decoder, field->inner()).at;
    break;
  case FIELD_MANY: {
    AnyList list = take_records(decoder, field->inner());
    memcpy(at, &list, sizeof list);
    break;
  }
  case FIELD_OPTIONAL: {
    uint64_t number = take_number(decoder);
    *(OptionalInt *)at = (OptionalInt){number, number ? (int)(number - 1) : 0};
    break;
  }
  default: {
    const char *bytes = take(decoder, field->size);
    if (bytes)
      memcpy(at, bytes, field->size);
  }
  }
}

static void take_record(Decoder *decoder, const RecordType *type, char *record) {
  for (const Field *field = type->fields; field->name; field++)
    take_field(decoder, field, record + field->offset);
}

void *record_borrow(const RecordType *type, Span bytes) {
  Owner *owner = g_malloc0(sizeof(Owner) + type->size);
  *owner = (Owner){g_ptr_array_new_with_free_func(g_free),
                   g_ptr_array_new_with_free_func((GDestroyNotify)json_decref)};
  Decoder decoder = {bytes, owner};
  take_record(&decoder, type, (char *)(owner + 1));
  if (!decoder.is_broken)
    return owner + 1;
  record_free(owner + 1);
  return NULL;
}

void *record_adopt(const RecordType *type, char *bytes, size_t length) {
  Owner *record = record_borrow(type, (Span){bytes, length});
  if (record)
    g_ptr_array_add(record[-1].blocks, bytes);
  else
    g_free(bytes);
  return record;
}

void *record_decode(const RecordType *type, Span bytes) {
  return record_adopt(type, g_memdup2(bytes.data, bytes.length), bytes.length);
}

void *record_copy(const RecordType *type, const void *record) {
  if (!record)
    return NULL;
  GString *bytes = record_encode(type, record);
  size_t length = bytes->len;
  return record_adopt(type, g_string_free(bytes, false), length);
}

void record_free(void *record) {
  if (!record)
    return;
  Owner *owner = (Owner *)record - 1;
  g_ptr_array_unref(owner->blocks);
  g_ptr_array_unref(owner->maps);
  g_free(owner);
}

static json_t *list_to_json(const Field *field, const void *at) {
  AnyList list;
  memcpy(&list, at, sizeof list);
  json_t *array = json_array();
  for (int i = 0; i < list.count; i++)
    json_array_append_new(
        array, field->inner ? record_to_json(field->inner(), list.at + i * field->inner()->size)
                            : json_integer(((const IntList *)at)->at[i]));
  return array;
}

static json_t *field_to_json(const Field *field, const void *at) {
  switch (field->kind) {
  case FIELD_FLAG:
    return json_boolean(*(const bool *)at);
  case FIELD_INT:
    return json_integer(*(const int *)at);
  case FIELD_LONG:
    return json_integer(*(const int64_t *)at);
  case FIELD_REAL:
    return json_real(*(const double *)at);
  case FIELD_OPTIONAL:
    return ((const OptionalInt *)at)->given ? json_integer(((const OptionalInt *)at)->value) : NULL;
  case FIELD_TEXT:
    return *(const char *const *)at ? json_text(*(const char *const *)at) : NULL;
  case FIELD_TEXTS:
    return json_from_strings(*(const char *const *const *)at);
  case FIELD_MAP:
    return json_incref(*(json_t *const *)at);
  case FIELD_INLINE:
    return record_to_json(field->inner(), at);
  case FIELD_ONE:
    return *(const void *const *)at ? record_to_json(field->inner(), *(const void *const *)at)
                                    : NULL;
  case FIELD_INTS:
  case FIELD_MANY:
    return list_to_json(field, at);
  default:
    return NULL;
  }
}

json_t *record_to_json(const RecordType *type, const void *record) {
  json_t *object = json_object();
  for (const Field *field = type->fields; field->name; field++)
    json_object_set_new(object, field->name,
                        field_to_json(field, (const char *)record + field->offset));
  return object;
}
