#include "lib/protocol/topics.h"

#include "lib/pipeline/host.h"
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
  const HostConfig *host = host_config();
  bool can =
      MLIRSH_LLVM_ASSERTIONS || (host->embeds_dialects && file_can_print("/proc/self/exe", topic));
  EACH_STRING (plugin, host->pass_plugins)
    can = can || file_can_print(plugin, topic);
  EACH_STRING (plugin, host->dialect_plugins)
    can = can || file_can_print(plugin, topic);
  return can;
}
