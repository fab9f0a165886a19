// The limits of control groups, on a mock of /sys/fs/cgroup.
#include "lib/support/machine.h"

#include <ftw.h>

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
  return remove(path);
}

/// `files` are pairs of a path and its contents.
static void expect(const char *membership, const char *const *files, int64_t memory,
                   int64_t cores) {
  g_autofree char *root = g_dir_make_tmp(NULL, NULL);
  g_assert_nonnull(root);
  for (; *files; files += 2) {
    g_autofree char *path = g_build_filename(root, files[0], NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    g_assert_true(g_file_set_contents(path, files[1], -1, NULL));
  }
  MachineLimits limits = machine_group_limits(root, membership);
  nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  g_assert_cmpint(limits.memory, ==, memory);
  g_assert_cmpint(limits.cores, ==, cores);
}

static void test_version_2(void) {
  expect("0::/\n", STRINGS("memory.max", "max\n", "cpu.max", "max 100000\n"), INT64_MAX, INT64_MAX);
  expect("0::/\n", STRINGS("memory.max", "4096\n", "cpu.max", "50000 100000\n"), 4096, 1);
  expect("0::/a/b:c\n",
         STRINGS("a/memory.max", "4096\n", "a/b:c/memory.max", "8192\n", "a/cpu.max", "max 100\n",
                 "a/b:c/cpu.max", "250 100\n", "other/memory.max", "1\n"),
         4096, 3);
}

static void test_version_1(void) {
  const char *const *files = STRINGS(
      "memory/memory.limit_in_bytes", "9223372036854771712\n", "memory/job/memory.limit_in_bytes",
      "4096\n", "cpu/cpu.cfs_quota_us", "-1\n", "cpu/cpu.cfs_period_us", "100\n",
      "cpu/job/cpu.cfs_quota_us", "200\n", "cpu/job/cpu.cfs_period_us", "100\n");
  expect("4:memory:/job\n2:cpu,cpuacct:/job\n1:name=systemd:/\n0::/\n", files, 4096, 2);
  expect("4:memory:/docker/1f/job\n2:cpuset:/job\n1:cpu:/docker/1f\n", files, 4096, INT64_MAX);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/machine/version-2", test_version_2);
  g_test_add_func("/machine/version-1", test_version_1);
  return g_test_run();
}
