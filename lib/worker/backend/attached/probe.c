// Trying the agent on small modules, against the tool itself and this MLIR. The shell does that
// once for each build of a tool.
#include "lib/diff/elided.h"
#include "lib/irtext/bytecode.h"
#include "lib/pipeline/catalog.h"
#include "lib/support/regex.h"
#include "lib/worker/backend/attached/backend.h"
#include "lib/worker/backend/attached/events.h"
#include "lib/worker/backend/attached/mirror.h"
#include "lib/worker/backend/attached/print.h"
#include "lib/worker/backend/registry.h"
#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/print.h"
#include "lib/worker/ir/census.h"
#include "lib/worker/ir/line_map.h"
#include "lib/worker/ir/pattern_name.h"
#include "lib/worker/ir/query.h"
#include "lib/worker/ir/walk.h"

/// It has each part of an op that the agent reads, and prints with its ops on these very lines.
static const char PARTS[] =
    "module @outer {\n"
    "  %0:8 = \"probe.many\"() {dense = dense<[1, 2, 3]> : tensor<3xi8>} : () -> (i1, i2, i3, i4, "
    "i5, i6, i7, tensor<2xi8>)\n"
    "  \"probe.regions\"(%0#7, %0#0) ({\n"
    "  ^bb0(%arg0: i9, %arg1: i10):\n"
    "    \"probe.branch\"(%arg1)[^bb1, ^bb1] : (i10) -> ()\n"
    "  ^bb1:\n"
    "    \"probe.end\"() : () -> ()\n"
    "  }, {\n"
    "    \"probe.end\"() {blob = dense_resource<blob> : tensor<16xi8>} : () -> ()\n"
    "  }) : (tensor<2xi8>, i1) -> ()\n"
    "}\n"
    "{-# dialect_resources: {builtin: {blob: \"0x01000000000102030405060708090A0B0C0D0E0F\"}},\n"
    "    external_resources: {probe: {kept: true}} #-}\n";

/// canonicalize erases one op of it, folds one, and applies a pattern. A tool may have arith only
/// as something that other dialects load, and an attribute that is named after one loads that.
static const char SUMS[] =
    "module @outer attributes {probe.load = {affine.a, linalg.a, scf.a, tensor.a}} {\n"
    "  %x = \"probe.source\"() : () -> i32\n"
    "  %one = \"arith.constant\"() <{value = 1 : i32}> : () -> i32\n"
    "  %a = \"arith.addi\"(%x, %one) <{overflowFlags = #arith.overflow<nsw>}> : (i32, i32) -> i32\n"
    "  %b = \"arith.addi\"(%a, %one) : (i32, i32) -> i32\n"
    "  %c = \"arith.muli\"(%b, %one) : (i32, i32) -> i32\n"
    "  \"probe.sink\"(%c) : (i32) -> ()\n"
    "}\n";

static bool expect(bool holds, const char *assumption, GError **error) {
  return holds ||
         (!*error && fail(error, FAILURE_UNSUPPORTED,
                          "its MLIR differs from those that mlirsh knows in %s", assumption));
}

static bool load(Module *module, const char *text, GError **error) {
  Source *source = source_from_text("<stdin>", span_of(text));
  source->tool_flags = g_strdupv((char **)STRINGS("--allow-unregistered-dialect"));
  return module_load(module, source, error);
}

static char *print(Module *module, PrintStyle style, GError **error) {
  GString *text = g_string_new(NULL);
  return *error || !module_print(module, &style, &(Printer){text_append, text}, error) ? ""
                                                                                       : text->str;
}

static bool prints_as_the_tool(Module *module, const char *text, GError **error) {
  PrintStyle style = {.debug_info = true};
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  tool_add_style_flags(&style, builder);
  GBytes *expected =
      tool_filter(module, span_of(text), (const char *const *)g_strv_builder_end(builder),
                  FAILURE_PARSE, error);
  return expect(span_is(span_of_bytes(expected), print(module, style, error)), "how it prints",
                error);
}

/// The name and line of each op.
static char *outline_of(MlirOperation top) {
  GString *text = g_string_new(NULL);
  g_autoptr(GPtrArray) ops = op_list(top);
  for (guint i = 0; i < ops->len; i++)
    g_string_append_printf(text, "%s %d\n", op_name(op_at(ops, i)), op_line(op_at(ops, i)));
  return text->str;
}

static bool has_our_layout(Module *module, GError **error) {
  enum { BLOB_BYTES = 16 };
  AgentMessage answer =
      twin_ask(attached_state(module)->twin, (AgentRequest){ASK_LAYOUT}, (Span){0});
  return expect(answer.flag && answer.words[0] == BLOB_BYTES && module_look(module, error) &&
                    strcmp(outline_of(mirror_reach(module, WHOLE_IR)), outline_of(module->op)) ==
                        0 &&
                    census_take(module).features.count[FEATURE_TENSOR] == 1,
                "how its ops lie in memory", error);
}

static void note_dialect(const char *name, bool acts_unused G_GNUC_UNUSED, void *has_builtin) {
  *(bool *)has_builtin |= strcmp(name, "builtin") == 0;
}

static void note_pass(const void *pass G_GNUC_UNUSED, const char *name, MlirOperation op,
                      void *story) {
  g_string_append_printf(story, "%s on @%s;", name, op_symbol(op) ?: "");
}

static void ignore_pass(const char *name G_GNUC_UNUSED, MlirOperation op G_GNUC_UNUSED,
                        bool failed G_GNUC_UNUSED, void *story G_GNUC_UNUSED) {}

static bool runs_passes(Module *module, GError **error) {
  const char *pass = catalog_find("cse") ? "cse" : "canonicalize";
  if (!catalog_find(pass))
    return fail(error, FAILURE_UNSUPPORTED,
                "it has neither cse nor canonicalize to try the agent with");
  bool has_builtin = false;
  module->access->each_dialect(module, note_dialect, &has_builtin);
  GString *story = g_string_new(NULL);
  WatchOptions options = {.passes = &(PassHooks){note_pass, ignore_pass}, .hook_data = story};
  return expect(has_builtin && events_run(module, &(TwinPasses){pass}, options, error) &&
                    strcmp(story->str, g_strconcat(pass, " on @outer;", NULL)) == 0,
                "how it runs passes", error);
}

static bool probe_base(Module *module, Probed *reply, GError **error) {
  GBytes *bytecode =
      tool_filter(module, span_of(PARTS), STRINGS("--emit-bytecode"), FAILURE_PARSE, error);
  reply->producer = span_copy(bytecode_producer(span_of_bytes(bytecode)));
  return bytecode && has_our_layout(module, error) && prints_as_the_tool(module, PARTS, error) &&
         expect(g_bytes_equal(bytecode, attached_bytecode(module, reply->producer, error)
                                            ?: g_bytes_new(NULL, 0)),
                "how it writes bytecode", error) &&
         runs_passes(module, error) && load(module, SUMS, error) &&
         prints_as_the_tool(module, SUMS, error);
}

static bool probe_lines(Module *module, GError **error) {
  LineMap *map = line_map_new(module, &(PrintStyle){0}, error);
  bool holds = map && map->ops->len;
  for (guint i = 0; holds && i < map->ops->len; i++)
    holds = g_array_index(map->lines, int, i) == op_line(op_at(map->ops, i));
  return expect(holds, "how it prints an op", error);
}

static bool probe_tags(Module *module, GError **error) {
  PrintStyle style = {
      .elide_elements = {true, 1}, .elide_resources = {true, 2}, .tagging = TAG_BY_ADDRESS};
  const char *text = print(module, style, error), *mark = strchr(text, ELIDED_TAG_MARK);
  return expect(mark && g_ascii_strtoull(mark + 1, NULL, 16) &&
                    regex_matches("blob: \"0x01000000\\w{16}\"", text),
                "how it elides constants", error);
}

// ---- Each hook adds a word to the story of a run.

#define TELLER(name, word, ...)                                                                    \
  static void name(__VA_ARGS__ void *story) {                                                      \
    g_string_append(g_string_append(story, word), ";");                                            \
  }
#define IGNORED G_GNUC_UNUSED
TELLER(tell_pattern, pattern_name(name), Span name, MlirOperation op IGNORED, bool flag IGNORED, )
TELLER(tell_end, applied ? "applied" : "refused", bool applied, )
TELLER(tell_made, "made", MlirOperation op IGNORED, )
TELLER(tell_erased, "erased", MlirOperation op IGNORED, )
TELLER(tell_modified, "modified", MlirOperation op IGNORED, )
TELLER(tell_fold, in_place ? "in place" : "folded", MlirOperation op IGNORED, bool in_place, )
TELLER(tell_reason, reason.length ? "reason" : "", Span reason, )
TELLER(tell_driver, is_conversion ? "conversion" : "greedy", bool is_conversion, )
TELLER(tell_dead, is_dead ? "dead" : "alive", MlirOperation op IGNORED, bool is_dead, )
TELLER(tell_simplify, "simplify", )

static bool probe_rewrites(Module *module, GError **error) {
  if (!catalog_find("canonicalize"))
    return fail(error, FAILURE_UNSUPPORTED, "it has no canonicalize to try the agent with");
  GString *story = g_string_new(NULL);
  WatchOptions options = {.passes = &(PassHooks){note_pass, ignore_pass},
                          .rewrites =
                              &(MlirshRewriteHooks){tell_pattern, tell_end, tell_made, tell_erased,
                                                    tell_modified, tell_fold, tell_reason},
                          .drivers = &(MlirshDriverHooks){.driverBegin = tell_driver,
                                                          .checkedDead = tell_dead,
                                                          .simplifyBegin = tell_simplify},
                          .hook_data = story};
  if (!load(module, SUMS, error) ||
      !events_run(module, &(TwinPasses){"canonicalize"}, options, error))
    return false;
  EACH_STRING (word, STRINGS("greedy;", "alive;", "folded;", "AddIAddConstant;", "reason;", "made;",
                             "modified;", "erased;", "applied;", "dead;", "simplify;"))
    if (!strstr(story->str, word))
      return fail(error, FAILURE_UNSUPPORTED,
                  "canonicalize ran on a sample of arith, and no hook said \"%.*s\"",
                  (int)strlen(word) - 1, word);
  return true;
}

HANDLE_QUERY(probe) {
  if (!load(module, PARTS, error))
    return false;
  switch ((SymbolGroup)request->group) {
  case GROUP_BASE:
    return probe_base(module, reply, error);
  case GROUP_LINES:
    return probe_lines(module, error);
  case GROUP_TAGS:
    return probe_tags(module, error);
  default:
    return probe_rewrites(module, error);
  }
}

// ---- Anchors

HANDLE_QUERY(anchors) {
  reply->ops = json_object();
  if (!load(module, "", error))
    return false;
  g_autoptr(Twin) twin = NULL;
  const GPtrArray *all = catalog_all();
  EACH (const PassEntry, entry, all) {
    if (entry->is_pipeline || tool_registry.find(span_of(entry->name)) == REGISTERED_PASS)
      continue;
    const char *anchor = attached_ask_anchor(module, &twin, entry->name, error);
    if (!anchor)
      return false;
    json_object_set_new(reply->ops, entry->name, json_string(anchor));
  }
  return true;
}
