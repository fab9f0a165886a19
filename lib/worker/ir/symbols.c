#include "lib/worker/ir/symbols.h"

#include <elf.h>
#include <fcntl.h>

#include "lib/support/copies.h"
#include "lib/support/file.h"
#include "lib/support/program.h"
#include "lib/support/regex.h"
#include "lib/worker/mlir/Demangle.h"

const char *symbols_path(const char *object) {
  return *object ? copies_path(object) : "/proc/self/exe";
}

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
          ELF64_ST_TYPE(symbols[k].st_info) == STT_TLS)
        continue;
      const char *name = part_of(file, sections[table->sh_link].sh_offset + symbols[k].st_name, 1);
      return name ? g_strndup(name, strnlen(name, span_end(file) - name)) : NULL;
    }
  }
  return NULL;
}

char *symbols_find(const char *path, uintptr_t address) {
  AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
  g_autoptr(GBytes) file = fd < 0 ? NULL : file_map(fd);
  return file ? symbol_at(span_of_bytes(file), address) : NULL;
}

static bool has_section(Span file, const char *name) {
  const Elf64_Ehdr *header = part_of(file, 0, sizeof *header);
  const Elf64_Shdr *table =
      header ? part_of(file, header->e_shoff + header->e_shstrndx * sizeof *table, sizeof *table)
             : NULL;
  const char *names = table ? part_of(file, table->sh_offset, table->sh_size) : NULL;
  return names && span_find((Span){names, table->sh_size}, name);
}

char *symbols_find_line(const char *path, uintptr_t address) {
  AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
  g_autoptr(GBytes) file = fd < 0 ? NULL : file_map(fd);
  g_autofree char *number = g_strdup_printf("%#zx", address);
  g_auto(ProgramResult) result = {0};
  g_autoptr(GError) failure = NULL;
  if (!file || !has_section(span_of_bytes(file), ".debug_line") ||
      !program_capture(STRINGS("addr2line", "--inlines", "--exe", path, number), span_of(""), NULL,
                       &result, &failure))
    return NULL;
  // Inlined functions come first, and those of headers tell little.
  Span place = {0};
  for (Span rest = span_of_bytes(result.out);
       span_next_line(&rest, &place) && span_find(place, "/include/") && rest.length;)
    ;
  if (span_find(place, " (discriminator"))
    place = span_between(place.data, span_find(place, " (discriminator"));
  return place.length && !span_find(place, "?") ? span_copy(place) : NULL;
}

char *symbols_function_name(const char *symbol) {
  // A compiler's suffix, such as .cold or .localalias, is no part of the function's name.
  g_autofree char *mangled = g_strndup(symbol, strcspn(symbol, "."));
  g_autofree char *name = mlirshDemangleFunction(mangled);
  if (!name)
    return NULL;
  return regex_replace("\\(anonymous namespace\\)::|operator[-<>=()]+(*SKIP)(*F)|"
                       "(<(?:[^<>]++|(?1))*+>)|(\\((?:[^()]++|(?2))*+\\))( const)?",
                       name, "");
}
