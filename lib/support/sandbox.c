#include "lib/support/sandbox.h"

#include <errno.h>
#include <seccomp.h>

#include "lib/support/error.h"

bool sandbox_enter(GError **error) {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  int result = filter ? 0 : -ENOMEM;
  EACH_STRING (call,
               STRINGS("open", "openat", "openat2", "creat", "execve", "execveat", "mkdir",
                       "mkdirat", "unlink", "unlinkat", "rmdir", "rename", "renameat", "renameat2",
                       "link", "linkat", "symlink", "symlinkat", "truncate", "socket"))
    result = result
                 ?: seccomp_rule_add(filter, SCMP_ACT_ERRNO(EACCES),
                                     seccomp_syscall_resolve_name(call), 0);
  result = result ?: seccomp_load(filter);
  seccomp_release(filter);
  errno = -result;
  return result == 0 || fail_errno(error, "confine the job");
}
