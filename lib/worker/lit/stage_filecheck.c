// The FileCheck stage, with the options that MLIR's suite gives it.
#include <fcntl.h>
#include <unistd.h>

#include "lib/lit/text/directives.h"
#include "lib/pipeline/command_line.h"
#include "lib/support/file.h"
#include "lib/support/json.h"
#include "lib/support/regex.h"
#include "lib/worker/lit/stage.h"
#include "lib/worker/lit/update.h"
#include "lib/worker/mlir/FileCheck.h"

/// Reads a flag that is on or off.
static bool read_switch(const char *word, json_t *flags) {
  g_auto(GStrv) sides = g_strsplit(word + 1 + (word[1] == '-'), "=", 2);
  if (!sides[0] ||
      !g_strv_contains(STRINGS("match-full-lines", "strict-whitespace", "ignore-case",
                               "enable-var-scope", "allow-empty", "allow-unused-prefixes",
                               "allow-deprecated-dag-overlap", "v", "vv", "color"),
                       sides[0]))
    return false;
  bool on = !sides[1] || g_strv_contains(STRINGS("true", "True", "TRUE", "1"), sides[1]);
  json_object_set_new(flags, sides[0], json_boolean(on));
  return on || g_strv_contains(STRINGS("false", "False", "FALSE", "0"), sides[1]);
}

/// Reads a flag that has a value, into a list.
static bool read_value(const char *const *words, guint *index, json_t *flags) {
  static const struct {
    const char *name, *list;
    bool has_commas;
  } options[] = {{"check-prefix", "prefixes"},
                 {"check-prefixes", "prefixes", true},
                 {"comment-prefixes", "comments", true},
                 {"implicit-check-not", "forbidden"},
                 {"input-file", "inputs"},
                 {"dump-input-context"},
                 {"dump-input-filter"}};
  for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
    const char *value = command_line_take_value(words, index, options[i].name);
    if (!value)
      continue;
    g_auto(GStrv) values = options[i].has_commas && *value ? g_strsplit(value, ",", -1)
                                                           : g_strdupv((char **)STRINGS(value));
    EACH_STRING (each, options[i].list ? values : NULL)
      json_array_append_new(json_object_get(flags, options[i].list), json_string_nocheck(each));
    return true;
  }
  const char *dump = command_line_take_value(words, index, "dump-input");
  return dump && g_strv_contains(STRINGS("always", "fail", "never"), dump);
}

static json_t *read_flags(const char *const *words, GError **error) {
  g_autoptr(json_t) flags = json_pack("{s[] s[] s[] s[] s[] sb}", "prefixes", "comments",
                                      "forbidden", "defines", "inputs", "enable-var-scope", true);
  for (guint i = 1; words[i]; i++) {
    const char *word = words[i];
    if (*word != '-' && !json_object_get(flags, "file")) {
      json_object_set_new(flags, "file", json_string_nocheck(word));
    } else if (regex_matches("^-D[^=]+=", word)) {
      json_array_append_new(json_object_get(flags, "defines"), json_string_nocheck(word + 2));
    } else if (*word != '-' || !(read_value(words, &i, flags) || read_switch(word, flags))) {
      stage_refuse(error, "FileCheck's %s", word);
      return NULL;
    }
  }
  if (json_object_get(flags, "file"))
    return g_steal_pointer(&flags);
  stage_refuse(error, "a FileCheck that names no file of checks");
  return NULL;
}

/// Leaves out the prefixes that only parts which are not judged use. False if none is left.
static bool narrow_prefixes(const LitRun *run, Span checks, json_t *prefixes) {
  bool is_default = !json_array_size(prefixes);
  g_autoptr(json_t) given = is_default ? json_pack("[s]", "CHECK") : json_copy(prefixes);
  bool any_left = false;
  for (size_t i = json_array_size(given); i-- > 0;) {
    const char *prefix = json_string_value(json_array_get(given, i));
    bool is_used = lit_uses_prefix(checks, prefix);
    if (is_used)
      json_object_set_new(run->checked, prefix, json_true());
    if (!is_used && checks.data == run->text.data && lit_uses_prefix(run->whole, prefix))
      json_array_remove(prefixes, i);
    else
      any_left = true;
  }
  return any_left;
}

typedef struct {
  Stage *stage;
  bool checks_are_the_tests;
} Listener;

static void note_failure(const MlirshFileCheckNote *note, void *data) {
  const Listener *listener = data;
  if (listener->checks_are_the_tests)
    stage_blame(listener->stage, listener->stage->run->text, note->checkLine);
  if (note->kind == MlirshForbidden)
    stage_blame(listener->stage, listener->stage->input, note->start.line);
}

bool stage_filecheck(Stage *stage, GError **error) {
  if (stage->environment->len)
    return stage_refuse(error, "%s before FileCheck", (const char *)stage->environment->pdata[0]);
  g_autoptr(json_t) flags = read_flags(stage_words(stage), error);
  if (!flags)
    return false;
  const json_t *inputs = json_object_get(flags, "inputs");
  const char *name = json_get_string(flags, "file"),
             *input = json_string_value(json_array_get(inputs, json_array_size(inputs) - 1));
  Span checks;
  if (!stage_read(stage, name, &checks, error) ||
      !stage_read(stage, input ?: "-", &stage->input, error))
    return false;
  if (!narrow_prefixes(stage->run, checks, json_object_get(flags, "prefixes")))
    return !json_array_size(json_object_get(flags, "forbidden")) ||
           stage_refuse(error, "--implicit-check-not on a part that has no checks of its own");
  if (!stage->input.length && !json_get_bool(flags, "allow-empty")) {
    dprintf(stage->err, "FileCheck error: '%s' is empty.\n", input ?: "<stdin>");
    stage->status = 2;
    return true;
  }
  g_autofree const char **prefixes = json_to_strings(json_object_get(flags, "prefixes"));
  g_autofree const char **comments = json_to_strings(json_object_get(flags, "comments"));
  g_autofree const char **forbidden = json_to_strings(json_object_get(flags, "forbidden"));
  g_autofree const char **defines = json_to_strings(json_object_get(flags, "defines"));
  MlirshFileCheckConfig config = {
      .prefixes = prefixes,
      .commentPrefixes = comments,
      .implicitCheckNot = forbidden,
      .defines = defines,
      .matchFullLines = json_get_bool(flags, "match-full-lines"),
      .strictWhitespace = json_get_bool(flags, "strict-whitespace"),
      .ignoreCase = json_get_bool(flags, "ignore-case"),
      .enableVarScope = json_get_bool(flags, "enable-var-scope"),
      .allowUnusedPrefixes = json_get_bool(flags, "allow-unused-prefixes"),
      .allowDagOverlap = json_get_bool(flags, "allow-deprecated-dag-overlap"),
      .onNote = note_failure,
      .userData = &(Listener){stage, checks.data == stage->run->text.data}};
  AUTO_CLOSE int log = dup(STDERR_FILENO);
  dup2(stage->err, STDERR_FILENO);
  stage->status = !mlirshFileCheck(checks, span_of(name), stage->input, &config);
  if (stage->status && stage->run->updates && checks.data == stage->run->text.data) {
    AUTO_CLOSE int unread = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(unread, STDERR_FILENO);
    GString *updated = update_checks(checks, stage->input, config);
    stage->status = !updated;
    stage->run->text = stage->run->whole = updated ? span_of_string(updated) : checks;
  }
  dup2(log, STDERR_FILENO);
  return true;
}
