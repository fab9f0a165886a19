#include "lib/worker/ir/pattern_name.h"

#include <dlfcn.h>
#include <link.h>

#include "lib/protocol/kinds.h"
#include "lib/protocol/topics.h"
#include "lib/worker/ir/symbols.h"
#include "lib/worker/mlir/Demangle.h"

/// What the patterns with one debug name, or else with one class, have in common.
typedef struct {
  enum { NAMED, FUNCTION, NUMBERED, UNKNOWN } kind;
  Span name;
  GHashTable *members; // Unless NAMED: the name of each pattern, by its function or its root.
} Family;

static GHashTable *functions; // By the name that stands in for theirs.

static char *symbol_of(const void *address) {
  struct dl_find_object object;
  if (_dl_find_object((void *)address, &object) != 0)
    return NULL;
  return symbols_find(symbols_path(object.dlfo_link_map->l_name),
                      (uintptr_t)address - object.dlfo_link_map->l_addr);
}

static const char *class_by_rtti(const void *table) {
  return _dl_find_object((void *)table, &(struct dl_find_object){0}) == 0
             ? mlirshVirtualTableGetClass(table)
             : NULL;
}

static const PatternReader *reader; // A job has only one.

/// Empty if neither RTTI nor a symbol tells.
static char *class_of(const void *table) {
  const char *mangled = reader->class_of ? reader->class_of(table) : NULL;
  g_autofree char *symbol = mangled ? NULL : reader->symbol_of(table);
  if (symbol && g_str_has_prefix(symbol, "_ZTV"))
    mangled = symbol + strlen("_ZTV");
  return (mangled ? mlirshDemangleType(mangled) : NULL) ?: g_strdup("");
}

static Family *family_new(MlirshPattern pattern) {
  Family *family = g_new(Family, 1);
  Span name = reader->debug_name(pattern);
  *family = (Family){NAMED, name, g_hash_table_new(NULL, NULL)};
  // How a compiler spells a local class varies, and a name proves nothing about the layout.
  if (!name.length || span_find(name, "FnPattern")) {
    char *class = class_of(reader->table(pattern));
    family->name = span_of(class);
    if (g_pattern_match_simple("mlir::RewritePatternSet*::FnPattern", class))
      family->kind = FUNCTION;
    else if (!*class)
      family->kind = UNKNOWN;
  } else if (span_find(name, "GeneratedConvert")) { // TableGen's name for a Pat that has none.
    family->kind = NUMBERED;
  }
  return family;
}

static char *member_name(const Family *family, const char *root) {
  if (family->kind == NUMBERED)
    return g_strdup_printf("%.*s (a Pat for %s)", SPAN_ARGS(family->name), root ?: "any op");
  return g_strdup_printf("a %s for %s", family->kind == FUNCTION ? "function" : "pattern",
                         root ?: "any op");
}

Span pattern_identify_with(const PatternReader *given, MlirshPattern pattern) {
  static GHashTable *families;
  reader = given;
  families = families ?: g_hash_table_new(NULL, NULL);
  functions = functions ?: g_hash_table_new(NULL, NULL);
  Span debug_name = reader->debug_name(pattern);
  const void *key = debug_name.length ? debug_name.data : reader->table(pattern);
  Family *family = g_hash_table_lookup(families, key);
  if (!family) {
    family = family_new(pattern);
    g_hash_table_insert(families, (gpointer)key, family);
  }
  if (family->kind == NAMED)
    return family->name;
  const char *root = reader->root(pattern);
  const void *member = family->kind == FUNCTION ? reader->function(pattern) : root;
  char *name = g_hash_table_lookup(family->members, member);
  if (!name) {
    name = member_name(family, root);
    g_hash_table_insert(family->members, (gpointer)member, name);
    if (family->kind == FUNCTION)
      g_hash_table_insert(functions, name, (gpointer)member);
  }
  return span_of(name);
}

Span pattern_identify(MlirshPattern pattern) {
  static const PatternReader here = {.debug_name = mlirshPatternGetDebugName,
                                     .root = mlirshPatternGetRootName,
                                     .table = mlirshPatternGetVirtualTable,
                                     .function = mlirshPatternGetFunction,
                                     .class_of = class_by_rtti,
                                     .symbol_of = symbol_of};
  return pattern_identify_with(&here, pattern);
}

/// Null if its file was stripped of the name.
static char *function_name(const void *function) {
  g_autofree char *symbol = reader->symbol_of(function);
  char *name = symbol ? symbols_function_name(symbol) ?: g_strdup(symbol) : NULL;
  char *lambda = name ? strstr(name, "::$_") ?: strstr(name, "::'lambda") : NULL;
  if (!lambda)
    return name;
  g_autofree char *whole = name;
  return g_strdup_printf("a lambda in %.*s", (int)(lambda - whole), whole);
}

const char *pattern_name(Span hook_name) {
  static GHashTable *names; // By the address of the hook's name, which is a constant.
  names = names ?: g_hash_table_new(NULL, NULL);
  char *name = g_hash_table_lookup(names, hook_name.data);
  if (!name) {
    const void *function = functions ? g_hash_table_lookup(functions, hook_name.data) : NULL;
    g_autofree char *found = function ? function_name(function) : NULL;
    name = topic_pattern_name(found ? span_of(found) : hook_name);
    g_hash_table_insert(names, (gpointer)hook_name.data, name);
  }
  return name;
}

const char *pattern_refusal(const char *reason, bool has_made_ops) {
  if (reason && *reason)
    return reason;
  return has_made_ops ? "what it made could not be legalized" : NO_REASON;
}
