#include "repl/mcp/message.h"

#include "lib/support/json.h"
#include "lib/support/regex.h"

enum { MESSAGE_LIMIT = 64 << 20, MEMBER_LIMIT = 1024 };

static void end_member(MessageReader *reader) {
  static const char pattern[] =
      "^\\s*\"id\"\\s*:\\s*(-?(?:0|[1-9][0-9]*)|"
      "\"(?:[^\"\\\\\\x00-\\x1f]|\\\\[\"\\\\/bfnrt]|\\\\u[0-9a-fA-F]{4})*\")\\s*$";
  const GString *member = reader->member;
  if (!reader->id && member->len < MEMBER_LIMIT && strstr(member->str, "\"id\"") &&
      g_utf8_validate_len(member->str, member->len, NULL))
    reader->id = regex_capture(pattern, span_of_string(member), 1);
  g_string_truncate(reader->member, 0);
}

/// Follows only strings and brackets, so it gets past what jansson refuses: a NUL, half a surrogate
/// pair, a huge number or deep nesting.
static void search_for_id(MessageReader *reader, Span text) {
  reader->member = reader->member ?: g_string_new(NULL);
  for (const char *at = text.data; at < span_end(text); at++) {
    bool is_syntax = !reader->in_string;
    if (is_syntax && reader->depth == 1 && (*at == ',' || *at == '}'))
      end_member(reader);
    else if (reader->depth > 0 && reader->member->len < MEMBER_LIMIT)
      g_string_append_c(reader->member, *at);
    if (is_syntax)
      reader->depth = CLAMP(reader->depth + (*at == '{' || *at == '[') - (*at == '}' || *at == ']'),
                            0, MESSAGE_LIMIT);
    reader->in_string ^= *at == '"' && !reader->escaped;
    reader->escaped = reader->in_string && *at == '\\' && !reader->escaped;
  }
}

void message_reader_add(MessageReader *reader, Span piece) {
  reader->text = reader->text ?: g_string_new(NULL);
  text_append(piece, reader->text);
  if (reader->text->len > MESSAGE_LIMIT) {
    reader->too_long = true;
    search_for_id(reader, (Span){reader->text->str, reader->text->len});
    g_string_truncate(reader->text, 0);
  }
}

static Message *parse(MessageReader *reader, Span text) {
  Message *message = g_new0(Message, 1);
  json_error_t problem = {.text = "a message is limited to 64 MiB; load large IR from a file"};
  if (!reader->too_long)
    message->body = json_loadb(text.data, text.length, JSON_DECODE_ANY, &problem);
  const json_t *id = json_object_get(message->body, "id");
  if (json_is_string(id) || json_is_integer(id))
    message->id = json_to_line(id);
  if (!message->body) {
    bool has_nul = json_error_code(&problem) == json_error_null_character;
    message->problem = g_strdup(has_nul ? "a string may not hold \\u0000" : problem.text);
    search_for_id(reader, text);
    message->id = g_steal_pointer(&reader->id);
  }
  return message;
}

Message *message_reader_finish(MessageReader *reader) {
  g_autoptr(GString) line = reader->text ?: g_string_new(NULL);
  Span text = {line->str, line->len};
  Message *message = reader->too_long || span_trim(text).length ? parse(reader, text) : NULL;
  if (reader->member)
    g_string_free(reader->member, true);
  *reader = (MessageReader){0};
  return message;
}

void message_free(Message *message) {
  json_decref(message->body);
  g_free(message->problem);
  g_free(message->id);
  g_free(message);
}

char *message_reply_line(const Message *request, const json_t *outcome) {
  g_autofree char *members = json_to_line(outcome);
  return g_strconcat("{\"jsonrpc\":\"2.0\",\"id\":", request->id ?: "null", ",", members + 1, "\n",
                     NULL);
}
