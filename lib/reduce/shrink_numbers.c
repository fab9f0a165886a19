#include "lib/reduce/shrink_numbers.h"

#include "lib/irtext/numbers.h"
#include "lib/support/regex.h"

static bool is_subject(const PrintedNumber *number, NumbersEdit edit) {
  switch (edit) {
  case NUMBERS_SPLAT:
    return number->kind == NUMBER_ELEMENTS;
  case NUMBERS_SIZES:
    return number->kind == NUMBER_SIZE;
  case NUMBERS_EVERYWHERE:
    return number->kind == NUMBER_SIZE || number->kind == NUMBER_INTEGER;
  default:
    return number->kind == NUMBER_INTEGER || number->kind == NUMBER_FLOAT;
  }
}

static bool changes_all_alike(NumbersEdit edit) {
  return edit == NUMBERS_SIZES || edit == NUMBERS_EVERYWHERE;
}

static const PrintedNumber *find_target(const GArray *numbers, NumbersEdit edit, int index) {
  g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < numbers->len; i++) {
    const PrintedNumber *number = &g_array_index(numbers, PrintedNumber, i);
    if (!is_subject(number, edit) ||
        (changes_all_alike(edit) && !g_hash_table_add(seen, span_copy(number->text))))
      continue;
    if (index-- == 0)
      return number;
  }
  return NULL;
}

static void offer(GPtrArray *choices, const char *choice) {
  if (!g_ptr_array_find_with_equal_func(choices, choice, g_str_equal, NULL))
    g_ptr_array_add(choices, g_strdup(choice));
}

/// The least and the greatest element, as a fault that needs some value mostly needs an extreme.
static void offer_elements(GPtrArray *choices, const char *list) {
  if (*list == '"') { // They are in hexadecimal, and only the type says what they are.
    offer(choices, "1");
    offer(choices, "1.0");
    return;
  }
  g_auto(GStrv) elements = g_strsplit_set(list, "[], ", -1);
  const char *least = NULL, *greatest = NULL;
  EACH_STRING (element, elements) {
    double value = g_ascii_strtod(element, NULL);
    if (*element && (!least || value < g_ascii_strtod(least, NULL)))
      least = element;
    if (*element && (!greatest || value >= g_ascii_strtod(greatest, NULL)))
      greatest = element;
  }
  EACH_STRING (element, STRINGS(least, greatest))
    offer(choices, element);
}

/// Nothing becomes 0, which as a size, a step or a divisor would bring faults of its own.
static GPtrArray *smaller_than(const PrintedNumber *number) {
  GPtrArray *choices = g_ptr_array_new_with_free_func(g_free);
  g_autofree char *text = span_copy(number->text);
  if (number->kind == NUMBER_ELEMENTS) {
    offer_elements(choices, text);
  } else if (number->kind == NUMBER_FLOAT) {
    double value = g_ascii_strtod(text, NULL);
    if (value != 0 && value != 1)
      offer(choices, "1.0");
  } else {
    guint64 value = g_ascii_strtoull(text, NULL, 10);
    const guint64 smaller[] = {1, 2, 3, 4, value / 16, value / 2};
    for (size_t i = 0; i < G_N_ELEMENTS(smaller); i++) {
      g_autofree char *choice = g_strdup_printf("%" G_GUINT64_FORMAT, smaller[i]);
      if (smaller[i] && smaller[i] < value)
        offer(choices, choice);
    }
  }
  return choices;
}

static void free_string(void *string) {
  g_string_free(string, true);
}

GPtrArray *numbers_edit(Span text, NumbersEdit edit, int index) {
  g_autoptr(GArray) numbers = numbers_find(text);
  const PrintedNumber *target = find_target(numbers, edit, index);
  if (!target)
    return NULL;
  g_autoptr(GPtrArray) choices = smaller_than(target);
  GPtrArray *texts = g_ptr_array_new_with_free_func(free_string);
  EACH (const char, choice, choices) {
    GString *edited = g_string_new(NULL);
    const char *copied = text.data;
    for (guint i = 0; i < numbers->len; i++) {
      const PrintedNumber *number = &g_array_index(numbers, PrintedNumber, i);
      bool is_alike = is_subject(number, edit) && span_equal(number->text, target->text);
      if (number != target && !(changes_all_alike(edit) && is_alike))
        continue;
      text_append(span_between(copied, number->text.data), edited);
      g_string_append(edited, choice);
      copied = span_end(number->text);
    }
    text_append(span_between(copied, span_end(text)), edited);
    g_ptr_array_add(texts, edited);
  }
  return texts;
}

static GString *lines_with(json_t *ops, Span text) {
  GString *lines = g_string_new(NULL);
  for (Span line; span_next_line(&text, &line);) {
    const char *name = NULL;
    json_t *count = NULL;
    json_object_foreach (ops, name, count)
      if (span_find(line, name)) {
        text_append(line, lines);
        break;
      }
  }
  return lines;
}

bool numbers_change_shapes_of(json_t *ops, Span before, Span after) {
  g_autoptr(GString) old = lines_with(ops, before);
  g_autoptr(GString) new = lines_with(ops, after);
  return !g_string_equal(old, new) && regex_matches("[<x:]\\d+x|<\\[[?,]*\\d", old->str);
}
