// Keeping the name of the pattern that a recorded program is in where its death does not lose it.
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/agent.h"

enum { PAGE = 4096, SEVERITY_ERROR = 2 };

static _Thread_local struct {
  char *pages, *text;
  Text name;
  bool has_erred;
} suspect;

static void emit(void *engine, const Word *diagnostic) {
  suspect.has_erred |= suspect.name.length && (int)diagnostic[1] == SEVERITY_ERROR;
  CALL(void, EMIT, void *, const Word *)(engine, diagnostic);
}

void suspect_start(void) {
  hook(SYMBOL_EMIT, emit);
  rewrites_follow_patterns();
}

void suspect_begin(int notes) {
  off_t at = lseek(notes, 0, SEEK_CUR) - SUSPECT_BYTES;
  suspect.pages =
      mmap(NULL, 2UL * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, notes, at / PAGE * PAGE);
  suspect.text = suspect.pages == MAP_FAILED ? NULL : suspect.pages + at % PAGE;
}

void suspect_end(void) {
  if (suspect.text)
    munmap(suspect.pages, 2UL * PAGE);
  suspect.text = NULL;
}

void suspect_nobody(void) {
  suspect.has_erred = false;
  suspect_pattern((Text){0});
}

/// The name is read at an offset that nothing has tested, so it must lie in one of the program's
/// files.
Text suspect_pattern(Text name) {
  Text old = suspect.name;
  suspect.name = name;
  if (!suspect.text || suspect.has_erred || nowhere)
    return old;
  struct dl_find_object file;
  size_t length = name.length < SUSPECT_BYTES ? name.length : SUSPECT_BYTES - 1;
  if (length && _dl_find_object((void *)name.data, &file) == 0)
    memcpy(suspect.text, name.data, length);
  else
    length = 0;
  suspect.text[length] = '\0';
  return old;
}
