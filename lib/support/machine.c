#include "lib/support/machine.h"

#include <sched.h>
#include <unistd.h>

int machine_cores(void) {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

int64_t machine_memory(void) {
  static int64_t memory;
  if (memory)
    return memory;
  memory = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  g_autofree char *text = NULL;
  int64_t limit = g_file_get_contents("/sys/fs/cgroup/memory.max", &text, NULL, NULL)
                      ? g_ascii_strtoll(text, NULL, 10)
                      : 0;
  if (limit > 0)
    memory = MIN(memory, limit);
  return memory;
}
