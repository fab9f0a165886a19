#include "lib/support/machine.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include "lib/support/file.h"

/// The numbers that a file starts with. One that is missing, or is "max", is 0.
static void read_numbers(const char *folder, const char *name, int64_t *first, int64_t *second) {
  g_autofree char *path = g_build_filename(folder, name, NULL);
  char text[64] = {0}, *rest = text;
  AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
  *first = fd >= 0 && read(fd, text, sizeof text - 1) > 0 ? g_ascii_strtoll(text, &rest, 10) : 0;
  if (second)
    *second = g_ascii_strtoll(rest, NULL, 10);
}

static void tighten(int64_t *limit, int64_t value) {
  if (value > 0)
    *limit = MIN(*limit, value);
}

/// `controller` names a hierarchy of version 1, and is empty for that of version 2.
static void read_group(const char *folder, const char *controller, MachineLimits *limits) {
  int64_t memory = 0, quota = 0, period = 0;
  if (!*controller) {
    read_numbers(folder, "memory.max", &memory, NULL);
    read_numbers(folder, "cpu.max", &quota, &period);
  } else if (strcmp(controller, "memory") == 0) {
    read_numbers(folder, "memory.limit_in_bytes", &memory, NULL);
  } else {
    read_numbers(folder, "cpu.cfs_quota_us", &quota, NULL);
    read_numbers(folder, "cpu.cfs_period_us", &period, NULL);
  }
  tighten(&limits->memory, memory);
  if (quota > 0 && period > 0)
    tighten(&limits->cores, (quota - 1) / period + 1);
}

/// A group is bound by all those above it. A container may be shown only the lower part of the
/// tree, so names at the start of the path that are not there are passed over.
static void read_hierarchy(const char *root, const char *controller, const char *group,
                           MachineLimits *limits) {
  g_autofree char *folder = g_build_filename(root, controller, NULL);
  read_group(folder, controller, limits);
  g_auto(GStrv) names = g_strsplit(group, "/", -1);
  EACH_STRING (name, names) {
    g_autofree char *inner = g_build_filename(folder, name, NULL);
    if (!*name || strcmp(name, "..") == 0 || !g_file_test(inner, G_FILE_TEST_IS_DIR))
      continue;
    g_free(folder);
    folder = g_steal_pointer(&inner);
    read_group(folder, controller, limits);
  }
}

MachineLimits machine_group_limits(const char *root, const char *membership) {
  MachineLimits limits = {INT64_MAX, INT64_MAX};
  g_auto(GStrv) lines = g_strsplit(membership, "\n", -1);
  EACH_STRING (line, lines) {
    g_auto(GStrv) fields = g_strsplit(line, ":", 3);
    if (g_strv_length(fields) < 3)
      continue;
    if (!*fields[1])
      read_hierarchy(root, "", fields[2], &limits);
    g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
    EACH_STRING (controller, controllers)
      if (g_strv_contains(STRINGS("memory", "cpu"), controller))
        read_hierarchy(root, controller, fields[2], &limits);
  }
  return limits;
}

static const MachineLimits *own_limits(void) {
  static MachineLimits limits;
  if (!limits.memory) {
    g_autofree char *membership = NULL;
    g_file_get_contents("/proc/self/cgroup", &membership, NULL, NULL);
    limits = machine_group_limits("/sys/fs/cgroup", membership ?: "");
    tighten(&limits.memory, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  }
  return &limits;
}

int machine_cores(void) {
  cpu_set_t cores;
  int count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return (int)MIN(count, own_limits()->cores);
}

int64_t machine_memory(void) {
  return own_limits()->memory;
}
