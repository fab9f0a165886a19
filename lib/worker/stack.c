#include "lib/worker/stack.h"

#include <elf.h>
#include <fcntl.h>

#include "lib/support/copies.h"
#include "lib/support/file.h"
#include "lib/worker/ir/crash.h"
#include "lib/worker/mlir/Demangle.h"

enum { SHOWN_FRAMES = 12, LONGEST_NAME = 120 };

/// The pass manager calls a pass from here, and what lies further out is the same for every crash.
static const char PASS_CALLER[] = "mlir::detail::OpToOpPassAdaptor::run";

typedef struct {
  char *name;
  bool is_own; // It is mlirsh's own code, which is the C of the program.
} Function;

/// Null if the file does not reach that far.
static const void *part_of(Span file, uint64_t offset, uint64_t size) {
  return offset <= file.length && size <= file.length - offset ? file.data + offset : NULL;
}

static char *symbol_at(Span file, uintptr_t address) {
  const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
  const Elf64_Shdr *sections =
      header ? part_of(file, header->e_shoff, header->e_shnum * sizeof *sections) : NULL;
  for (int i = 0; sections && i < header->e_shnum; i++) {
    const Elf64_Shdr *table = &sections[i];
    if ((table->sh_type != SHT_SYMTAB && table->sh_type != SHT_DYNSYM) ||
        table->sh_link >= header->e_shnum)
      continue;
    const Elf64_Sym *symbols = part_of(file, table->sh_offset, table->sh_size);
    for (size_t k = 0; symbols && k < table->sh_size / sizeof *symbols; k++) {
      if (address - symbols[k].st_value >= symbols[k].st_size ||
          ELF64_ST_TYPE(symbols[k].st_info) != STT_FUNC)
        continue;
      const char *name = part_of(file, sections[table->sh_link].sh_offset + symbols[k].st_name, 1);
      return name ? g_strndup(name, strnlen(name, span_end(file) - name)) : NULL;
    }
  }
  return NULL;
}

/// Leaves out anonymous namespaces, template arguments and the parameters of enclosing functions.
static char *shorten(const char *name) {
  g_autoptr(GRegex) noise =
      g_regex_new("\\(anonymous namespace\\)::|operator[-<>=()]+(*SKIP)(*F)|"
                  "(<(?:[^<>]++|(?1))*+>)|(\\((?:[^()]++|(?2))*+\\))( const)?",
                  G_REGEX_RAW, 0, NULL);
  return g_regex_replace_literal(noise, name, -1, 0, "", 0, NULL) ?: g_strdup(name);
}

static Function look_up(const CrashFrame *frame, const char *path) {
  AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
  g_autoptr(GBytes) file = fd < 0 ? NULL : file_map(fd);
  g_autofree char *symbol = file ? symbol_at(span_of_bytes(file), frame->address) : NULL;
  if (!symbol) {
    g_autofree char *base = g_path_get_basename(*frame->file ? frame->file : "mlirsh");
    return (Function){g_strdup_printf("%s+%#zx", base, frame->address)};
  }
  g_autofree char *name = mlirshDemangleFunction(symbol);
  return name ? (Function){shorten(name)} : (Function){g_steal_pointer(&symbol), !*frame->file};
}

static const Function *function_of(const CrashFrame *frame) {
  static GHashTable *known;
  known = known ?: g_hash_table_new(g_str_hash, g_str_equal);
  const char *path = *frame->file ? copies_path(frame->file) : "/proc/self/exe";
  g_autofree char *stamp = file_stamp(path); // A plugin may be built and loaded anew.
  g_autofree char *key = g_strdup_printf("%zx %s", frame->address, stamp);
  Function *function = g_hash_table_lookup(known, key);
  if (!function) {
    function = g_new(Function, 1);
    *function = look_up(frame, path);
    g_hash_table_insert(known, g_steal_pointer(&key), function);
  }
  return function;
}

static bool recurs(const Crash *crash, int index) {
  for (int i = index + 1; i < crash->count; i++)
    if (crash->frames[i].address == crash->frames[index].address)
      return true;
  return false;
}

/// Each function once, without the C library's. Of an overflow only those of the recursion count,
/// since it is chance which function meets the end of the stack.
static GPtrArray *telling_names(const Crash *crash) {
  GPtrArray *names = g_ptr_array_new();
  const Function *first_own = NULL;
  for (int i = 0; i < crash->count && names->len < SHOWN_FRAMES; i++) {
    if (strstr(crash->frames[i].file, "/libc.so") || (crash->overflowed && !recurs(crash, i)))
      continue;
    const Function *function = function_of(&crash->frames[i]);
    if (names->len && strcmp(function->name, PASS_CALLER) == 0)
      break;
    if (function->is_own)
      first_own = first_own ?: function;
    else if (!g_ptr_array_find_with_equal_func(names, function->name, g_str_equal, NULL))
      g_ptr_array_add(names, function->name);
  }
  if (!names->len && first_own)
    g_ptr_array_add(names, first_own->name);
  return names;
}

void stack_explain(pid_t pid, GError **error) {
  g_autofree Crash *crash = crash_take(pid);
  if (!crash)
    return;
  FailureDetail *detail = failure_detail(*error);
  detail->overflowed = crash->overflowed;
  if (crash->overflowed)
    failure_advise(error, "the stack overflowed");
  g_autoptr(GPtrArray) names = telling_names(crash);
  for (guint i = 0; i < names->len; i++) {
    g_autofree char *name = g_strndup(names->pdata[i], LONGEST_NAME);
    failure_advise(error, "  %s %s", i ? "from" : "in  ", name);
    g_strlcat(detail->stack, i ? "\n" : "", sizeof detail->stack);
    g_strlcat(detail->stack, name, sizeof detail->stack);
  }
}
