#include "lib/lit/checks/writer.h"

#include "lib/irtext/ir_text.h"
#include "lib/support/json.h"

#define ANY_NAME "[^ ,]+"

PatternWriter *writer_new(Span output) {
  PatternWriter writer = {listing_new(output), g_hash_table_new_full(NULL, NULL, NULL, g_free),
                          json_object(), json_object(), g_ptr_array_new_with_free_func(g_free)};
  return g_memdup2(&writer, sizeof writer);
}

void writer_free(PatternWriter *writer) {
  listing_free(writer->listing);
  g_hash_table_unref(writer->uses);
  json_decref(writer->values);
  json_decref(writer->taken);
  g_ptr_array_unref(writer->spare);
  g_free(writer);
}

void writer_end_scope(PatternWriter *writer) {
  g_hash_table_remove_all(writer->uses);
  json_object_clear(writer->values);
  json_object_clear(writer->taken);
}

/// The index of the first name that ends after `place`.
static int name_at(const Listing *listing, const char *place) {
  int low = 0, high = listing->name_count;
  while (low < high) {
    int middle = (low + high) / 2;
    if (span_end(listing->names[middle].text) <= place)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared.
#define EACH_NAME(name, listing, span)                                                             \
  for (const ListingName *name = (listing)->names + name_at(listing, (span).data);                 \
       name < (listing)->names + (listing)->name_count && span_end(name->text) <= span_end(span);  \
       name++)
// NOLINTEND(bugprone-macro-parentheses)

static const char *use_of(const PatternWriter *writer, const ListingName *name) {
  return g_hash_table_lookup(writer->uses, GINT_TO_POINTER(name->definition));
}

static gboolean is_use_of(gpointer key G_GNUC_UNUSED, gpointer use, gpointer variable) {
  return g_str_has_suffix(use, variable);
}

void writer_bind(PatternWriter *writer, const char *variable, Span value) {
  g_autofree char *use = g_strconcat("[[", variable, "]]", NULL);
  if (json_object_get(writer->values, variable))
    g_hash_table_foreach_remove(writer->uses, is_use_of, use);
  json_object_set_new(writer->values, variable, json_stringn_nocheck(value.data, value.length));
  json_object_set_new(writer->taken, variable, json_true());
  EACH_NAME(name, writer->listing, value)
  if (span_end(name->text) == span_end(value) && name->definition >= 0 &&
      (name->text.data == value.data || name->text.data + 1 == value.data))
    g_hash_table_insert(
        writer->uses, GINT_TO_POINTER(name->definition),
        g_strdup_printf("%.*s%s", (int)(value.data - name->text.data), name->text.data, use));
}

const char *writer_find_unnamed(const PatternWriter *writer, Span text) {
  EACH_NAME(name, writer->listing, text) {
    const char *place =
        name->definition < 0 ? NULL : writer->listing->names[name->definition].text.data;
    if (place && place < text.data && !use_of(writer, name))
      return place;
  }
  return NULL;
}

/// FileCheck reads `[[` and `{{` as the start of a variable or a regular expression. The other
/// texts mean something to lit, to MLIR or to FileCheck wherever they stand.
static void append_literal(GString *out, Span text) {
  static const char *const traps[] = {
      "[[",     "{{",        "{[[",     "// -----",  "RUN:",         "END.",
      "XFAIL:", "REQUIRES:", "DEFINE:", "expected-", "UNSUPPORTED:", NULL};
  for (const char *at = text.data; at < span_end(text); at++) {
    bool is_trap = false;
    EACH_STRING (trap, traps)
      is_trap |= *trap == *at && span_starts_with(span_between(at, span_end(text)), trap);
    if (is_trap)
      g_string_append_printf(out, *at == '[' ? "{{\\%c}}" : "{{[%c]}}", *at);
    else
      g_string_append_c(out, *at);
  }
}

/// ARG0, BLOCK0, or for a result its op's name, as in ADDI_0.
static char *new_variable(PatternWriter *writer, const ListingName *name) {
  if (writer->spare->len)
    return g_ptr_array_steal_index(writer->spare, 0);
  Span op = ir_text_op_name(writer->listing->lines[name->line].text, NULL);
  const char *dot = op.length ? memrchr(op.data, '.', op.length) : NULL;
  Span word = dot ? span_between(dot + 1, span_end(op)) : op;
  bool is_result = word.length && g_ascii_isalpha(*word.data) && name->text.data < op.data;
  g_autofree char *upper = g_ascii_strup(word.data ?: "", (gssize)word.length);
  g_autofree char *stem =
      is_result ? g_strconcat(g_strcanon(upper, G_CSET_A_2_Z G_CSET_DIGITS, '_'), "_", NULL)
                : g_strdup(*name->text.data == '^' ? "BLOCK" : "ARG");
  g_autofree char *counter = g_strconcat("#", stem, NULL);
  for (;;) {
    char *variable = g_strdup_printf("%s%d", stem, json_get_int(writer->taken, counter));
    json_count(writer->taken, counter, 1);
    if (!json_object_get(writer->taken, variable))
      return variable;
    g_free(variable);
  }
}

static void append_name(PatternWriter *writer, GString *out, const ListingName *name) {
  char sigil = *name->text.data;
  if (name->definition < 0) {
    text_append(name->text, out);
  } else if (writer->is_plain) {
    g_string_append_printf(out, "%c{{" ANY_NAME "}}", sigil);
  } else if (use_of(writer, name)) {
    g_string_append(out, use_of(writer, name));
  } else {
    g_autofree char *variable = new_variable(writer, name);
    g_string_append_printf(out, "%c[[%s:" ANY_NAME "]]", sigil, variable);
    writer_bind(writer, variable, span_between(name->text.data + 1, span_end(name->text)));
  }
}

void writer_append(PatternWriter *writer, GString *out, Span text) {
  const char *done = text.data;
  EACH_NAME(name, writer->listing, text) {
    if (name->text.data < done)
      continue;
    append_literal(out, span_between(done, name->text.data));
    append_name(writer, out, name);
    done = span_end(name->text);
  }
  append_literal(out, span_between(done, span_end(text)));
}

void writer_append_line(PatternWriter *writer, GString *out, Span line) {
  Span text = span_trim(line);
  if (*text.data == '^' && span_find(text, " //")) // The comment names the predecessors by number.
    text = span_trim(span_between(text.data, span_find(text, " //")));
  // A pattern may match inside a line, where `return` would match `llvm.return`.
  if (text.data > line.data && g_ascii_isalpha(*text.data) &&
      !memchr(text.data, '.', strcspn(text.data, " \n")))
    g_string_append(out, "{{^ *}}");
  writer_append(writer, out, text);
  if (!strchr("{}:", span_end(text)[-1])) // Some ops print a space at the end.
    g_string_append(out, "{{ *$}}");
}
