#include "lib/protocol/topics.h"

#include "lib/pipeline/host.h"
#include "lib/protocol/backend.h"
#include "lib/support/text.h"

const Topic own_topics[] = {
    [TOPIC_PASS_MANAGER] = {"pass-manager", "Which pass runs on which op"},
    [TOPIC_GREEDY] = {"greedy-rewriter", "Patterns and folds of the greedy driver"},
    [TOPIC_CONVERSION] = {"dialect-conversion",
                          "Patterns that legalize ops, and those tried when that fails"},
    [TOPIC_PATTERNS] = {"pattern-application", "Patterns and folds of every driver"},
    [TOPIC_FAILURES] = {"failed-patterns", "With the three above, also the attempts that fail"},
    {0},
};

bool topic_is_own(const char *topic) {
  for (const Topic *own = own_topics; own->name; own++)
    if (strcmp(own->name, topic) == 0)
      return true;
  return false;
}

/// Code built with assertions calls isCurrentDebugType with the name of its type.
static bool file_can_print(const char *path, const char *topic) {
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
  Span bytes = {file ? g_mapped_file_get_contents(file) : "",
                file ? g_mapped_file_get_length(file) : 0};
  return span_find(bytes, "isCurrentDebugType") &&
         memmem(bytes.data, bytes.length, topic, strlen(topic) + 1);
}

bool topic_can_print(const char *topic) {
  return host_config()->backend->can_print_topic(topic);
}

bool topic_is_compiled_in(const char *topic) {
  const HostConfig *host = host_config();
  bool can =
      MLIRSH_LLVM_ASSERTIONS || (host->embeds_dialects && file_can_print("/proc/self/exe", topic));
  EACH_STRING (plugin, host->pass_plugins)
    can = can || file_can_print(plugin, topic);
  EACH_STRING (plugin, host->dialect_plugins)
    can = can || file_can_print(plugin, topic);
  return can;
}

void topics_choose(const char *const *names, bool on[TOPIC_COUNT]) {
  for (int i = 0; i < TOPIC_COUNT; i++)
    on[i] = g_strv_contains(names, own_topics[i].name);
  on[TOPIC_PATTERNS] |= on[TOPIC_FAILURES] && !on[TOPIC_GREEDY] && !on[TOPIC_CONVERSION];
}

char *topic_pattern_name(Span debug_name) {
  if (!debug_name.length)
    return g_strdup("an unnamed pattern");
  GString *name = g_string_new_len(debug_name.data, (gssize)debug_name.length);
  EACH_STRING (noise, STRINGS("(anonymous namespace)::", "{anonymous}::", "mlir::"))
    g_string_replace(name, noise, "", 0);
  return g_string_free(name, false);
}
