// A module that is put together from a dump of all of it and dumps of its parts.
#ifndef MLIRSH_LOG_ASSEMBLY_H
#define MLIRSH_LOG_ASSEMBLY_H

#include "lib/irtext/outline.h"
#include "lib/log/dumps.h"

typedef struct {
  GBytes *text; ///< Unless `is_whole`, only the parts seen so far, indented as in a module.
  bool is_whole;
  bool has_parts;      ///< Some op was replaced.
  const char *gap;     ///< Why some of `text` may be out of date, or null.
  Outline *outline;    ///< Of `text`, once it is needed.
  GHashTable *lost;    ///< The keys of ops whose present version is not known.
  bool mixes_distinct; ///< Each dump numbers its distinct attributes anew, and `text` has several.
} Assembly;

/// Starts afresh from a module, which may be empty and must outlive the assembly.
void assembly_start(Assembly *assembly, Span module);
void assembly_clear(Assembly *assembly);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Assembly, assembly_clear)

/// Puts in each dump of one step, in the place of the op that it shows a version of.
void assembly_put(Assembly *assembly, const GPtrArray *dumps);
/// Notes that a pass ran on a dump's op, and that no dump shows what it made of it.
void assembly_lose(Assembly *assembly, const LogDump *dump);

/// The assembly's version of a dump's op, in the form of a dump; null if that is not known.
/// `taken` is a set that the calls for one step share, so that namesakes get different ops.
GBytes *assembly_cut(Assembly *assembly, const LogDump *dump, GHashTable *taken);

/// A copy of the text, without the aliases that only the replaced ops used.
GBytes *assembly_text(const Assembly *assembly);

/// Why the text is not the whole module as it was, or null if it is.
const char *assembly_doubt(const Assembly *assembly);

#endif
