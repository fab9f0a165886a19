#include "lib/irtext/numbers.h"

/// What is in no group, such as strings and names, is matched only to be passed over.
static const char NUMBER_PATTERN[] = "(?<=dense<)([\\[\"][^>]*+)|\"(?:[^\"\\\\]++|\\\\.)*+\"|"
                                     "0x[0-9A-F]++\\b|(\\d++)x|[?*\\]]x|(\\d++\\.[-+\\deE]*+)|"
                                     "(\\d++)|%[-\\w.$]++(?::\\d++)?|[#!@^A-Za-z_][\\w.$]*+";

GArray *numbers_find(Span text) {
  static GRegex *pattern;
  pattern = pattern ?: g_regex_new(NUMBER_PATTERN, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
  GArray *numbers = g_array_new(false, false, sizeof(PrintedNumber));
  g_autoptr(GMatchInfo) match = NULL;
  g_regex_match_full(pattern, text.data, (gssize)text.length, 0, 0, &match, NULL);
  for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
    int group = g_match_info_get_match_count(match) - 1, start = 0, end = 0;
    g_match_info_fetch_pos(match, group, &start, &end);
    PrintedNumber number = {group, span_between(text.data + start, text.data + end)};
    if (group)
      g_array_append_val(numbers, number);
  }
  return numbers;
}
