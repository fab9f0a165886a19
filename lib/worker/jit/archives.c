#include "lib/worker/jit/archives.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/pipeline/host.h"
#include "lib/support/error.h"
#include "lib/support/program.h"
#include "lib/worker/jit/hosted.h"

#define FORTRAN_PREFIX "_Fortran"
#define FORTRAN_RUNTIME "libflang_rt.runtime.a"
#define FORTRAN_FLUSH "_FortranAFlush"

static void (*flush_unit)(int);

/// The one that is installed with the tool, or else with the shell's own LLVM; or null.
static char *find_fortran_runtime(void) {
  g_autofree char *tool = host_config()->tool ? g_find_program_in_path(host_config()->tool) : NULL;
  g_autofree char *real = tool ? realpath(tool, NULL) : NULL;
  g_autofree char *folder = real ? g_path_get_dirname(real) : NULL;
  g_autofree char *beside = folder ? g_build_filename(folder, "..", "lib", NULL) : NULL;
  char *path = NULL;
  EACH_STRING (libraries, STRINGS(beside ?: MLIRSH_RUNTIME_DIR, MLIRSH_RUNTIME_DIR)) {
    g_autofree char *pattern = g_strconcat(libraries, "/{clang/*/lib/*/,}" FORTRAN_RUNTIME, NULL);
    glob_t found = {0};
    if (!path && glob(pattern, GLOB_BRACE, NULL, &found) == 0)
      path = g_strdup(found.gl_pathv[0]);
    globfree(&found);
  }
  return path;
}

static bool link_and_load(const GPtrArray *archives, const GPtrArray *symbols, const char *output,
                          GError **error) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  // A runtime may free what the program has allocated, and under `check` that is on another heap.
  g_autofree char *release =
      g_strdup_printf("-Wl,--wrap=free,--defsym=__wrap_free=%p", hosted_replacement("free"));
  g_strv_builder_add_many(words, "cc", "-shared", "-o", output, release, "-u", FORTRAN_FLUSH, NULL);
  EACH (const char, symbol, symbols) {
    g_autofree char *flag = g_strconcat("--undefined=", symbol, NULL);
    g_strv_builder_add_many(words, "-Xlinker", flag, NULL);
  }
  g_strv_builder_add(words, "-Wl,--start-group");
  EACH (const char, archive, archives)
    g_strv_builder_add(words, archive);
  g_strv_builder_add_many(words, "-Wl,--end-group", "-lm", NULL);
  g_auto(GStrv) argv = g_strv_builder_end(words);
  g_auto(ProgramResult) result = {0};
  if (!program_capture((const char *const *)argv, span_of(""), NULL, &result, error)) {
    failure_advise(error, "it takes a C compiler to link %s; install one, or give a shared library",
                   (const char *)archives->pdata[0]);
    return false;
  }
  if (result.status)
    return fail(error, FAILURE_UNSUPPORTED,
                "cc cannot link a static library, which must be built with -fPIC: %.*s",
                SPAN_ARGS(span_trim(span_lines(span_of_bytes(result.err), 1, 3))));
  return dlopen(output, RTLD_LAZY | RTLD_GLOBAL) ||
         fail(error, FAILURE_IO, "cannot load what was linked of a static library: %s", dlerror());
}

static bool load(const GPtrArray *archives, const GPtrArray *symbols, GError **error) {
  g_autofree char *folder = g_build_filename(g_get_tmp_dir(), "mlirsh-XXXXXX", NULL);
  if (!g_mkdtemp(folder))
    return fail_errno(error, "make a folder to link a static library in");
  g_autofree char *output = g_build_filename(folder, "linked.so", NULL);
  bool ok = link_and_load(archives, symbols, output, error);
  unlink(output);
  rmdir(folder);
  return ok;
}

bool archives_load(const GPtrArray *symbols, GError **error) {
  g_autoptr(GPtrArray) archives = g_ptr_array_new_with_free_func(g_free);
  EACH_STRING (path, host_config()->shared_libs)
    if (is_archive(path))
      g_ptr_array_add(archives, g_canonicalize_filename(path, NULL));
  bool is_fortran = false;
  EACH (const char, symbol, symbols)
    is_fortran |= g_str_has_prefix(symbol, FORTRAN_PREFIX);
  char *runtime = is_fortran ? find_fortran_runtime() : NULL;
  if (runtime)
    g_ptr_array_add(archives, runtime);
  if (is_fortran && !archives->len)
    return fail(error, FAILURE_UNSUPPORTED,
                "the program needs " FORTRAN_RUNTIME
                ", which is not installed with the tool; name it with --shared-libs");
  if (symbols->len && archives->len && !load(archives, symbols, error))
    return false;
  flush_unit = (void (*)(int))dlsym(RTLD_DEFAULT, FORTRAN_FLUSH);
  return true;
}

void archives_flush(void) {
  enum { ALL_UNITS = -1 };
  if (flush_unit)
    flush_unit(ALL_UNITS);
}
