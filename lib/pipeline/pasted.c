// Undoes what web pages, word processors and terminals do to a command that is copied from them.
#include "lib/pipeline/command_line.h"
#include "lib/support/regex.h"

#define QUOTED "(?:'[^']*'|\"(?:[^\"\\\\]|\\\\.)*+\")(*SKIP)(*FAIL)|"
#define DASH "[\\x{2010}-\\x{2015}\\x{2212}\\x{FE63}\\x{FF0D}]"

/// Patterns and their replacements, in order.
static const char *const repairs[][2] = {
    {QUOTED "[\\x{AD}\\x{200B}-\\x{200F}\\x{2060}\\x{FEFF}]", ""},
    {QUOTED "\\p{Zs}", " "},
    {QUOTED "(?<!\\S)-?" DASH "(?:-|" DASH ")?(?=\\w\\w)", "--"},
    {QUOTED DASH, "-"},
    {"(?<![^\\s=])[\\x{201C}-\\x{201F}\\x{AB}]|" QUOTED "[\\x{201C}-\\x{201F}\\x{BB}]", "\""},
    {QUOTED "[\\x{2018}-\\x{201B}]", "'"},
    {"(?://|#|;)? *RUN:(?: at line \\d+:?)?", " "},
    {"(?m)^ *(?:\\(\\S+\\) +)?(?:\\[[^]\\n]*\\]|\\S+@\\S+(?: "
     "\\S+)??|[\\w.-]*[~/:]\\S*|(?:ba|z)?sh\\S*)? ?(?:[$#%>+\\x{276F}\\x{279C}]|//) +",
     ""},
    {QUOTED "(?<!\\S)\\\\(?:\\s+|$)|(?<!\\S)#.*", " "},
    {"^\\s*`([^`]*)`\\s*$", "$1"},
};

char *pasted_clean(const char *text) {
  char *clean = g_utf8_make_valid(text, -1);
  bool is_plain = g_str_is_ascii(text) && !strpbrk(text, " \t\n\\`:");
  for (size_t i = 0; !is_plain && i < G_N_ELEMENTS(repairs); i++) {
    g_autofree char *pattern = g_strconcat("(*UTF)(*UCP)(*ANY)", repairs[i][0], NULL);
    g_autofree char *old = clean;
    clean = regex_replace(pattern, old, repairs[i][1]);
  }
  return clean;
}
