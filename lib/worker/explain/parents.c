// The ops of the IR with their lines, and which of them each op after some more steps comes from.
#include "lib/worker/explain/lineage.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

HANDLE_QUERY(op_lines) {
  PrintStyle brief = style_for_lines(*request);
  g_autoptr(LineMap) map = line_map_new(module, &brief, error);
  if (!map)
    return false;
  for (guint i = 0; i < map->ops->len; i++) {
    LIST_APPEND(reply->ops,
                (OpReference){op_name(op_at(map->ops, i)), g_array_index(map->lines, int, i)});
    LIST_APPEND(reply->written, op_line(op_at(map->ops, i)));
  }
  return true;
}

HANDLE_QUERY(op_parents) {
  Lives lives = lives_new();
  if (!lineage_follow(module, request, (LineageOptions){0}, &lives, error))
    return false;
  const Life *all = life_at(&lives, 0);
  const GArray *survivors = lives.survivors;
  for (guint i = 0; i < survivors->len; i++) {
    int own = g_array_index(survivors, int, i), first = own;
    while (first && all[first].made.step)
      first = all[first].parent;
    // The first lives are those of the ops before the slice, in preorder.
    LIST_APPEND(reply->ops, (OpParent){all[own].name, first - 1, first == own});
  }
  return true;
}
