#include "repl/inside.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/support/file.h"
#include "lib/support/program.h"
#include "lib/support/regex.h"

#ifndef MLIRSH_MLIR_LIBRARY
#define MLIRSH_MLIR_LIBRARY ""
#endif

#define WORD_VARIABLE "MLIRSH_INSIDE_WORD_%u"
#define PROGRAM_VARIABLE "MLIRSH_INSIDE_PROGRAM"
#define PRELOAD_VARIABLE "MLIRSH_INSIDE_PRELOAD"
#define REFUSAL_VARIABLE "MLIRSH_INSIDE_REFUSED"

static bool lies_in(Span file, uint64_t offset, uint64_t size) {
  return offset <= file.length && size <= file.length - offset && offset % sizeof(uint64_t) == 0;
}

typedef enum { IMPORTED, IMPORTED_OR_DEFINED } SymbolUse;

/// Whether one of `names` is among the dynamic symbols of an ELF file.
static bool has_symbol(Span file, SymbolUse use, const char *const *names) {
  const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.data;
  if (!lies_in(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
    return false;
  const Elf64_Shdr *sections = (const Elf64_Shdr *)(file.data + header->e_shoff);
  for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
    if (table->sh_type != SHT_DYNSYM || table->sh_link >= header->e_shnum ||
        !lies_in(file, table->sh_offset, table->sh_size))
      continue;
    const Elf64_Sym *symbols = (const Elf64_Sym *)(file.data + table->sh_offset);
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
      uint64_t offset = sections[table->sh_link].sh_offset + symbols[i].st_name;
      if ((use == IMPORTED && symbols[i].st_shndx != SHN_UNDEF) || offset >= file.length)
        continue;
      Span name = {file.data + offset, strnlen(file.data + offset, file.length - offset)};
      EACH_STRING (wanted, names)
        if (span_is(name, wanted))
          return true;
    }
  }
  return false;
}

/// The dynamic loader lists the files that it would use, and runs nothing of the program.
static bool loads_our_mlir(const char *path) {
  g_auto(ProgramResult) result = {0};
  if (!program_capture(STRINGS("env", "LD_TRACE_LOADED_OBJECTS=1", path), span_of(""), NULL,
                       &result, NULL))
    return false;
  g_autofree char *library =
      regex_capture("(?m)^\\slibMLIR\\.so\\S* => (.*) \\(0x", span_of_bytes(result.out), 1);
  return library && file_same(library, MLIRSH_MLIR_LIBRARY);
}

static const char *find_obstacle(HostConfig *host, const char *path, const char *library) {
  if (g_getenv(REFUSAL_VARIABLE)) {
    g_unsetenv(REFUSAL_VARIABLE);
    return "it starts threads before it calls MlirOptMain";
  }
  AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
  g_autoptr(GBytes) bytes = fd >= 0 ? file_map(fd) : NULL;
  Span file = span_of_bytes(bytes);
  if (fd < 0 || file.length < sizeof(Elf64_Ehdr) || !span_starts_with(file, ELFMAG) ||
      file.data[EI_CLASS] != ELFCLASS64)
    return "it is a script, or no program that mlirsh can read";
  host->refuses_preloading = true;
  // Their runtimes want to be loaded first, and reserve more memory than a job may have.
  if (has_symbol(file, IMPORTED_OR_DEFINED,
                 STRINGS("__asan_init", "__hwasan_init", "__msan_init", "__tsan_init")))
    return "it is built with a sanitizer";
  struct stat status;
  if (fstat(fd, &status) != 0 || status.st_mode & (S_ISUID | S_ISGID))
    return "it runs as another user";
  host->refuses_preloading = false;
  if (!has_symbol(file, IMPORTED, STRINGS(MLIRSH_OPT_MAIN, MLIRSH_OPT_MAIN_PARSED)))
    return "it does not take MlirOptMain from libMLIR.so";
  if (!*MLIRSH_MLIR_LIBRARY || !g_file_test(library, G_FILE_TEST_EXISTS))
    return "this build of mlirsh has no library to preload";
  if (strpbrk(library, " :"))
    return "a library cannot be preloaded from a path with a space or a colon";
  if (host_has_driver_flag(host, false)) // Inside the tool, MlirOptMain never runs.
    return "one of its flags is for its own driver";
  return loads_our_mlir(path) ? NULL : "it has another libMLIR.so than mlirsh";
}

const char *inside_enter(HostConfig *host, char **argv) {
  g_autofree char *path = g_find_program_in_path(host->tool);
  g_autofree char *library = program_installed_file(MLIRSH_INSIDE_LIBRARY);
  const char *obstacle = find_obstacle(host, path, library);
  if (obstacle)
    return obstacle;
  const char *preloaded = g_getenv("LD_PRELOAD");
  g_autofree char *preload = g_strjoin(":", library, MLIRSH_JEMALLOC, preloaded, NULL);
  g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
  g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload, true);
  environment = g_environ_setenv(environment, PROGRAM_VARIABLE, self ?: "", true);
  if (preloaded)
    environment = g_environ_setenv(environment, PRELOAD_VARIABLE, preloaded, true);
  for (guint i = 0; argv[i]; i++) {
    g_autofree char *name = g_strdup_printf(WORD_VARIABLE, i);
    environment = g_environ_setenv(environment, name, argv[i], true);
  }
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_strv_builder_add(builder, host->tool);
  EACH_STRING (flag, host->tool_flags)
    g_strv_builder_add(builder, flag);
  g_auto(GStrv) words = g_strv_builder_end(builder);
  execve(path, words, environment);
  return g_strerror(errno);
}

static char *take_variable(const char *name) {
  char *value = g_strdup(g_getenv(name));
  g_unsetenv(name);
  return value;
}

/// Workers are forks, and a fork has only the thread that made it.
static bool has_other_threads(void) {
  struct stat status;
  return stat("/proc/self/task", &status) == 0 && status.st_nlink > 3;
}

char **inside_arrive(char **argv) {
  char *program = take_variable(PROGRAM_VARIABLE);
  if (!program)
    return argv;
  g_autofree char *preloaded = take_variable(PRELOAD_VARIABLE);
  if (preloaded)
    g_setenv("LD_PRELOAD", preloaded, true);
  else
    g_unsetenv("LD_PRELOAD");
  GPtrArray *words = g_ptr_array_new();
  do {
    g_autofree char *name = g_strdup_printf(WORD_VARIABLE, words->len);
    g_ptr_array_add(words, take_variable(name));
  } while (words->pdata[words->len - 1]);
  argv = (char **)g_ptr_array_free(words, false);
  if (has_other_threads()) {
    g_setenv(REFUSAL_VARIABLE, "1", true);
    execv(program, argv);
  }
  program_set_own_path(program);
  return argv;
}
