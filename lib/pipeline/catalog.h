// Every pass and pipeline that can be named: those linked in, those of plugins or of an --opt tool,
// and those that the user defined. Like MLIR's own registry, it is global.
#ifndef MLIRSH_PIPELINE_CATALOG_H
#define MLIRSH_PIPELINE_CATALOG_H

#include "lib/pipeline/registry.h"
#include "lib/pipeline/step.h"

typedef struct {
  char *name;
  char *type; ///< "uint", "string" and so on; "bool" for a flag.
  char *help;
  json_t *values; ///< The allowed values of an enum, each with its description.
} PassOption;

typedef enum {
  PASS_UPSTREAM,         ///< Part of MLIR.
  PASS_EMBEDDED,         ///< Linked in by a program that embeds the shell.
  PASS_FOREIGN,          ///< From a plugin or an --opt tool; the shell knows only its help text.
  PASS_DEFINED_PIPELINE, ///< `define NAME PIPELINE`
  PASS_DEFINED_PROGRAM,  ///< `define NAME ! COMMAND`
  PASS_DEFINED_SCRIPT,   ///< `define NAME < FILE`
} PassOrigin;

typedef struct {
  char *name;
  char *description;
  PassOrigin origin;
  bool is_pipeline;
  char *body;         ///< Of a definition: its pipeline, its command or its file's text.
  char *path;         ///< The file of a script.
  unsigned serial;    ///< Different for each definition ever made.
  GPtrArray *options; ///< Filled on demand: use catalog_options.
  char *anchor;       ///< Filled on demand: use catalog_anchor.
} PassEntry;

void pass_entry_clear(PassEntry *entry);

/// The PassEntry of each of the user's definitions; see definitions.h.
typedef GPtrArray Definitions;

/// Call before MLIR's own passes are registered; what is there already counts as embedded.
void catalog_init(const PassRegistry *registry);

const PassEntry *catalog_find(const char *name);

/// The same, with other definitions than those in force.
const PassEntry *catalog_find_with(const Definitions *definitions, const char *name);
/// Every entry, sorted by name. Valid until the catalogue changes.
const GPtrArray *catalog_all(void);

/// "; did you mean ...?" for a name that is not in the catalogue.
char *catalog_did_you_mean(const char *name);

const GPtrArray *catalog_options(const PassEntry *entry);
const PassOption *catalog_find_option(const PassEntry *entry, Span name);

/// The op that a pass has to be nested on, ANY_OP if only `any(...)` serves it, or empty if it is
/// not restricted.
const char *catalog_anchor(const PassEntry *entry);

/// Whether a pass that is linked in accepts an op. For other passes, whether it is its anchor.
bool catalog_runs_on(const PassEntry *entry, const char *op);

/// The op names that a pass manager can be anchored on, among those of the dialect of `op`. Null if
/// the shell has no such dialect.
GPtrArray *catalog_anchor_ops(const char *op);

/// False if the dialect or the op that a pattern spells out is not registered.
bool catalog_may_match_op(const char *glob);

GPtrArray *catalog_dialects(void);

/// Whether the catalogue has met a pass of this name that is not from a plugin or tool.
bool catalog_has_own(const char *name);
/// Whether a pass is not one of MLIR's, even if a tool offers both.
bool pass_is_users_own(const PassEntry *entry);

/// Replaces the foreign passes and dialects by those in such a help text.
void catalog_adopt(Span help);

/// The definitions that are in force.
Definitions *catalog_definitions(void);
void catalog_use_definitions(Definitions *definitions);

static inline bool pass_is_defined(const PassEntry *entry) {
  return entry && entry->origin >= PASS_DEFINED_PIPELINE;
}

/// Whether it is one of MLIR's passes that are known to write files or start programs.
bool pass_touches_files(const PassEntry *entry);

/// Whether it may read files as it runs. For a pass that is not MLIR's own, that takes an option.
bool pass_may_read_files(const PassEntry *entry, bool has_options);

/// Whether running it may do more than change the IR and print.
bool pass_has_effects(const PassEntry *entry);

/// Within such a scope the catalogue has the passes of another registry. Its entries end with it.
typedef struct {
  const PassRegistry *registry; ///< These four are the outer ones; this is null if nothing changed.
  GHashTable *entries;
  GPtrArray *sorted;
  GPtrArray *dialects;
} CatalogScope;

CatalogScope catalog_begin_scope(const PassRegistry *inner);
void catalog_end_scope(CatalogScope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CatalogScope, catalog_end_scope)

#endif
