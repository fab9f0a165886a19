// Finding the functions of agent/symbols.def in the symbol tables of a program.
#include <fcntl.h>
#include <libelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/usher/usher.h"

static const struct {
  const char *names;
  SymbolGroup group;
  bool is_hooked;
} WANTED[SYMBOL_COUNT] = {
#define CALLED(key, group, names) {names, GROUP_##group, false},
#define HOOKED(key, group, names) {names, GROUP_##group, true},
#include "agent/symbols.def"
};

typedef struct {
  AgentTable *table;
  const char *problems[SYMBOL_COUNT];
  size_t stems[SYMBOL_COUNT]; // For IF_USED: the length of the first name without its parameters.
  bool is_near[1 << 16];      // By `digest_of`.
} Search;

enum { DIGEST_BYTES = 28 };

/// Most symbols are ruled out by this alone.
static uint16_t digest_of(const char *name) {
  uint16_t digest = 0;
  for (int i = 0; i < DIGEST_BYTES && name[i] > '.'; i++)
    digest = digest * 31 + name[i];
  return digest;
}

static bool is_among(const char *names, const char *name, size_t length) {
  for (const char *at = names; *at; at += strcspn(at, " "), at += *at == ' ')
    if (strncmp(at, name, length) == 0 && (!at[length] || at[length] == ' '))
      return true;
  return false;
}

/// A compiler may copy a function for some callers, who would then pass by the hook.
static bool is_copy(const char *suffix) {
  return *suffix && !strstr(suffix, ".cold") && !strstr(suffix, ".localalias");
}

static const uint8_t *bytes_of(Elf *file, const Elf64_Sym *symbol) {
  const Elf64_Shdr *section = elf64_getshdr(elf_getscn(file, symbol->st_shndx));
  size_t size = 0;
  const char *start = elf_rawfile(file, &size);
  uint64_t offset = section ? symbol->st_value - section->sh_addr + section->sh_offset : size;
  return offset < size && symbol->st_size <= size - offset ? (const uint8_t *)start + offset : NULL;
}

/// True if it is one that is wanted.
static bool consider(Search *search, Elf *file, uint64_t bias, const Elf64_Sym *symbol,
                     const char *name) {
  size_t plain = strcspn(name, ".");
  for (int key = 0; key < SYMBOL_COUNT; key++) {
    AgentSymbol *found = &search->table->symbols[key];
    if (is_among(WANTED[key].names, name, strlen(name))) {
      if (found->address)
        return false;
      found->address = bias + symbol->st_value;
      const uint8_t *bytes = bytes_of(file, symbol);
      if (WANTED[key].is_hooked && !(bytes && prologue_move(bytes, symbol->st_size, found)))
        search->problems[key] = "cannot be hooked, since its first instructions cannot be moved";
      return true;
    }
    if (WANTED[key].is_hooked && is_copy(name + plain) && is_among(WANTED[key].names, name, plain))
      search->problems[key] = "cannot be hooked, since the compiler has made copies of it";
    if (search->stems[key] && !name[plain] &&
        strncmp(name, WANTED[key].names, search->stems[key]) == 0)
      search->problems[key] = "has other parameters than mlirsh knows";
  }
  return false;
}

static bool read_object(Search *search, const Object *object) {
  int fd = open(object->path, O_RDONLY | O_CLOEXEC);
  Elf *file = elf_begin(fd, ELF_C_READ_MMAP, NULL);
  Elf_Scn *table = NULL;
  for (Elf_Scn *section = NULL; elf64_getehdr(file) && (section = elf_nextscn(file, section));)
    if (elf64_getshdr(section)->sh_type == SHT_SYMTAB ||
        (elf64_getshdr(section)->sh_type == SHT_DYNSYM && !table))
      table = section;
  const Elf_Data *symbols = elf_getdata(table, NULL);
  const Elf_Data *names =
      symbols ? elf_getdata(elf_getscn(file, elf64_getshdr(table)->sh_link), NULL) : NULL;
  bool has_some = false;
  for (size_t i = 0; names && i < symbols->d_size / sizeof(Elf64_Sym); i++) {
    const Elf64_Sym *symbol = (const Elf64_Sym *)symbols->d_buf + i;
    const char *name = (const char *)names->d_buf + symbol->st_name;
    int type = ELF64_ST_TYPE(symbol->st_info);
    if ((type == STT_FUNC || type == STT_OBJECT) && symbol->st_shndx != SHN_UNDEF &&
        symbol->st_name < names->d_size && search->is_near[digest_of(name)])
      has_some |= consider(search, file, object->bias, symbol, name);
  }
  elf_end(file);
  close(fd);
  return has_some;
}

/// Up to the first parameter, and its first letter, which tells the overloads apart.
static size_t stem_of(const char *name) {
  const char *end = name + strlen("_ZN");
  while (*end != 'E') {
    char *digits_end = (char *)end;
    size_t length = strtoul(end, &digits_end, 10);
    end = digits_end + length;
  }
  return end + 2 - name;
}

static void report_lacks(const Search *search, SymbolGroup purpose, FILE *report) {
  for (int key = 0; key < SYMBOL_COUNT; key++) {
    AgentSymbol *symbol = &search->table->symbols[key];
    SymbolGroup group = WANTED[key].group == purpose ? GROUP_BASE : WANTED[key].group;
    const char *problem = search->problems[key];
    if (!problem && !symbol->address && group < GROUP_IF_USED)
      problem = "is not among its symbols";
    if (!problem)
      continue;
    symbol->address = 0;
    if (group >= GROUP_SPARE)
      continue;
    search->table->has_mlir &= group != GROUP_BASE;
    fprintf(report, "lacks %d %.*s %s\n", group == GROUP_IF_USED ? GROUP_REWRITES : group,
            (int)strcspn(WANTED[key].names, " "), WANTED[key].names, problem);
  }
}

void symbols_look_up(const Object *objects, size_t count, SymbolGroup purpose, AgentTable *table,
                     FILE *report) {
  *table = (AgentTable){AGENT_VERSION};
  Search search = {table};
  for (int key = 0; key < SYMBOL_COUNT; key++) {
    for (const char *name = WANTED[key].names; *name;
         name += strcspn(name, " "), name += *name == ' ')
      search.is_near[digest_of(name)] = true;
    search.stems[key] = WANTED[key].group == GROUP_IF_USED ? stem_of(WANTED[key].names) : 0;
  }
  elf_version(EV_CURRENT);
  bool has_some[count];
  // The file with the pass manager goes first, since another may have a different LLVM.
  size_t first = 0;
  for (; first < count; first++) {
    has_some[first] = objects[first].is_known || read_object(&search, &objects[first]);
    if (table->symbols[SYMBOL_RUN_MANAGER].address)
      break;
    *table = (AgentTable){AGENT_VERSION};
    memset((void *)search.problems, 0, sizeof search.problems);
  }
  table->has_mlir = first < count;
  if (!table->has_mlir)
    return;
  for (size_t i = 0; i < count; i++)
    if (i > first || (i < first && has_some[i]))
      has_some[i] = read_object(&search, &objects[i]);
  for (size_t i = 0; i < count; i++)
    if (has_some[i] || !i)
      fprintf(report, "file %s\n", objects[i].path);
  report_lacks(&search, purpose, report);
}
