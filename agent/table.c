#include <stdlib.h>

#include "agent/agent.h"

void table_grow(Table *table) {
  Table old = *table;
  table->size = old.size ? 4 * old.size : 1024;
  table->slots = calloc(table->size, sizeof(Slot));
  for (uint32_t i = 0; i < old.size; i++)
    if (old.slots[i].round == old.round)
      *table_find(table, old.slots[i].key) = old.slots[i];
  free(old.slots);
}
