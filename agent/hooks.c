// Putting a jump at the start of a function.
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/agent.h"

enum { PAGE = 4096, REACH = 1 << 30, STRIDE = 1 << 22 };

/// A jump to any address.
typedef struct __attribute__((packed)) {
  uint8_t code[6];
  void *target;
} FarJump;

void *functions[SYMBOL_COUNT];
static uint8_t *unhooked[SYMBOL_COUNT];
static FarJump *jumps[SYMBOL_COUNT];

bool hooks_adopt(const AgentTable *table) {
  AgentTable *copy =
      mmap(NULL, sizeof *copy, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED)
    return false;
  *copy = *table;
  for (int key = 0; key < SYMBOL_COUNT; key++) {
    AgentSymbol *symbol = &copy->symbols[key];
    unhooked[key] = (uint8_t *)symbol->address;
    functions[key] = symbol->address && symbol->code[0] ? symbol->code : unhooked[key];
  }
  return mprotect(copy, sizeof *copy, PROT_READ | PROT_EXEC) == 0;
}

static void overwrite(void *at, const void *bytes, size_t length) {
  char *page = (char *)((Word)at & -(Word)PAGE);
  size_t size = (char *)at + length - page;
  if (mprotect(page, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) {
    perror("mlirsh's agent cannot write to the program's code");
    abort();
  }
  memcpy(at, bytes, length);
  mprotect(page, size, PROT_READ | PROT_EXEC);
}

/// The short jump reaches only so far.
static FarJump *room_near(const uint8_t *function) {
  static FarJump *next;
  for (intptr_t offset = -REACH; !next || labs((uint8_t *)next - function) > REACH;
       offset += STRIDE) {
    if (offset > REACH)
      abort();
    next = mmap((void *)(((Word)function + offset + STRIDE) & -(Word)PAGE), PAGE, PROT_READ,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    next = next == MAP_FAILED ? NULL : next;
  }
  return next++;
}

void hook(SymbolKey key, void *replacement) {
  uint8_t *function = unhooked[key];
  FarJump *far = jumps[key];
  if (!function || (far && far->target == replacement))
    return;
  far = jumps[key] = far ?: room_near(function);
  overwrite(far, &(FarJump){{0xff, 0x25}, replacement}, sizeof *far);
  uint8_t jump[JUMP_BYTES] = {0xe9};
  memcpy(jump + 1, &(int32_t){(int32_t)((uint8_t *)far - function - JUMP_BYTES)}, sizeof(int32_t));
  overwrite(function, jump, sizeof jump);
}

int place_of(const void *address, char *text, size_t size) {
  struct dl_find_object object;
  if (_dl_find_object((void *)address, &object) != 0)
    return 0;
  const struct link_map *file = object.dlfo_link_map;
  int length = snprintf(text, size, "%zu %s", (Word)address - file->l_addr, file->l_name);
  if (!*file->l_name)
    length += (int)readlink("/proc/self/exe", text + length, size - length);
  return length < (int)size ? length : 0;
}
