#include "lib/irtext/numbers.h"

#include "lib/support/regex.h"

/// What is in no group, such as strings and names, is matched only to be passed over.
static const char NUMBER_PATTERN[] = "(?<=dense<)([\\[\"][^>]*+)|\"(?:[^\"\\\\]++|\\\\.)*+\"|"
                                     "0x[0-9A-F]++\\b|(\\d++)x|[?*\\]]x|(\\d++\\.[-+\\deE]*+)|"
                                     "(\\d++)|%[-\\w.$]++(?::\\d++)?|[#!@^A-Za-z_][\\w.$]*+";

GArray *numbers_find(Span text) {
  GArray *numbers = g_array_new(false, false, sizeof(PrintedNumber));
  EACH_MATCH (match, NUMBER_PATTERN, text)
    for (NumberKind kind = NUMBER_ELEMENTS; kind <= NUMBER_INTEGER; kind++)
      if (match.group[kind].data)
        g_array_append_vals(numbers, &(PrintedNumber){kind, match.group[kind]}, 1);
  return numbers;
}
