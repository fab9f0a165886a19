// A source module: its bytes as they were loaded, and where they came from.
#ifndef MLIRSH_PIPELINE_SOURCE_H
#define MLIRSH_PIPELINE_SOURCE_H

#include "lib/pipeline/host.h"
#include "lib/support/error.h"
#include "lib/support/text.h"

/// How a file was asked for, so that `reload` can ask again. Zero means not given.
typedef struct {
  int line;
  int chunk;
  int run;
  bool log;
  bool recorded; ///< The bytes are a command that was recorded.
} SourceChoice;

typedef struct StepProvider StepProvider;

typedef struct Source Source;

/// A recorded program, in a fork of which a source is read and its passes are run.
typedef struct {
  Source *recording;
  const char *socket; ///< Of the checkpoint.
  char *const *lacks; ///< As in an Attachment.
  GBytes *passes;     ///< As --help has them.
} LiveProgram;

/// Shared, and not changed once it is in a plan.
struct Source {
  int references;
  char *name;    ///< As locations show it.
  char *path;    ///< The file to reload, or null.
  GBytes *bytes; ///< Followed by a NUL. A part of a file is padded to keep its line numbers.
  GBytes *file;  ///< The whole file that `bytes` were loaded from; null after an edit.
  SourceChoice choice;
  char *run_line; ///< The RUN line that goes with it, or null.
  json_t
      *settings; ///< The values, by name, that a RUN line asks for while this is loaded; or null.
  char **tool_flags;          ///< For the --opt tool, from a RUN line or a pasted command; or null.
  const Backend *backend;     ///< Null for the host's.
  const LiveProgram *program; ///< Or null. The source as it was loaded holds it.
  const StepProvider *provider; ///< Null if its steps are computed from a pipeline.
  void *provided;               ///< The provider's own.
  GDestroyNotify free_provided;
  guint64 serial; ///< Different for each source.
  bool is_from_pipe;
  bool is_handed_over; ///< Another MLIR printed it, so it may have attributes of unknown dialects.
  GHashTable *resources; ///< Then the GBytes of those that its text leaves out, by name.
  char *stamp;           ///< Of the file just before it was read (see file_stamp), or null.
  Source *origin; ///< The loaded source that this one was made from by `edit` or `reduce`, or null.
  GPtrArray *absorbed; ///< The steps whose result it took the place of; null without an origin.
};

/// Takes the caller's reference to `bytes`.
Source *source_new(const char *name, GBytes *bytes);
Source *source_from_text(const char *name, Span text);

/// Other text in the place of `parent` after the first `count` of `steps`. It keeps the parent's
/// file and settings.
Source *source_derive(const Source *parent, const char *name, Span text, const GPtrArray *steps,
                      int count);
/// A copy with more flags for the tool. No result of the first holds for it.
Source *source_with_tool_flags(const Source *source, const GPtrArray *flags);
/// The source as it was loaded, before any edit.
static inline const Source *source_as_loaded(const Source *source) {
  return source && source->origin ? source->origin : source;
}

/// Whether its steps are the user's own. If not they come with it, and are neither saved nor
/// carried over to another source. `source` may be null.
static inline bool source_takes_pipeline(const Source *source) {
  return !source || !source->provider;
}

Source *source_ref(const Source *source);
void source_unref(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_unref)

bool source_equal(const Source *a, const Source *b);
bool source_is_bytecode(const Source *source);

#endif
