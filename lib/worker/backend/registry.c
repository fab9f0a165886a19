#include "lib/worker/backend/registry.h"

#include "lib/pipeline/catalog.h"
#include "lib/pipeline/help_text.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/step.h"
#include "lib/pipeline/tool_help.h"
#include "lib/support/json.h"
#include "lib/support/program.h"
#include "lib/worker/ir/context.h"
#include "lib/worker/mlir/Registry.h"

static Registration find(Span pass) {
  MlirshPassKind kind = mlirshPassLookup(pass);
  if (kind == MlirshNotRegistered)
    return NOT_REGISTERED;
  return kind == MlirshRegisteredPass ? REGISTERED_PASS : REGISTERED_PIPELINE;
}

static void each_dialect(MlirStringCallback callback, void *data) {
  mlirshContextForEachDialect(context_for_jobs(), callback, data);
}

static bool knows(const char *name, bool is_op) {
  MlirContext context = context_for_names();
  return !mlirDialectIsNull(
             mlirContextGetOrLoadDialect(context, (Span){name, strcspn(name, ".")})) &&
         (!is_op || mlirContextIsRegisteredOperation(context, span_of(name)));
}

static bool accepts(const char *pass, const char *op) {
  // The jobs' context has this op already, which spares making the other.
  if (strcmp(op, MODULE_OP) == 0)
    return mlirshPassCanScheduleOn(span_of(pass), context_for_jobs(), span_of(op));
  return knows(op, false) &&
         mlirshPassCanScheduleOn(span_of(pass), context_for_names(), span_of(op));
}

static GPtrArray *anchor_ops(const char *op) {
  if (!knows(op, false))
    return NULL;
  GPtrArray *ops = g_ptr_array_new_with_free_func(g_free);
  mlirshContextForEachAnchor(context_for_names(), text_collect, ops);
  return ops;
}

/// Passes on an interface name no op. Most of them are for functions.
static char *linked_anchor(const char *pass) {
  GString *anchor = g_string_new(NULL);
  mlirshPassPrintAnchor(span_of(pass), text_append, anchor);
  if (!anchor->len && !accepts(pass, MODULE_OP))
    g_string_append(anchor, accepts(pass, "func.func") ? "func.func" : ANY_OP);
  return g_string_free(anchor, false);
}

char *registry_anchor_in(Span messages) {
  static const char RESTRICTED[] = "restricted to '";
  const char *start = span_find(messages, RESTRICTED);
  if (start)
    return g_strndup(start + strlen(RESTRICTED), strcspn(start + strlen(RESTRICTED), "'"));
  bool is_on_interface = span_find(messages, "unable to schedule") ||
                         span_find(messages, "on an unsupported operation");
  return g_strdup(is_on_interface ? "func.func" : "");
}

static char *ask_for_anchor(const char *pass) {
  g_autofree char *flag = g_strconcat("--pass-pipeline=" MODULE_OP "(", pass, ")", NULL);
  g_auto(ProgramResult) result = {0};
  g_auto(GStrv) argv = host_tool_command(STRINGS(flag));
  return program_capture((const char *const *)argv, span_of(""), NULL, &result, NULL)
             ? registry_anchor_in(span_of_bytes(result.err))
             : NULL;
}

static bool is_projects_own(const char *pass) {
  static const char *const upstream[] = {
#include "upstream_passes.inc"
  };
  return !bsearch((const void *)&pass, (const void *)upstream, G_N_ELEMENTS(upstream),
                  sizeof *upstream, text_compare);
}

static char *tool_anchor(const char *pass) {
  if (find(span_of(pass)) == REGISTERED_PASS)
    return linked_anchor(pass);
  const Attachment *attachment = host_config()->attachment;
  const char *known =
      attachment ? json_get_string(json_object_get(attachment->known, "anchors"), pass) : NULL;
  if (known)
    return g_strdup(known);
  g_autoptr(GBytes) kept = tool_help_recall(pass);
  if (kept)
    return span_copy(span_of_bytes(kept));
  char *anchor = ask_for_anchor(pass);
  if (anchor)
    tool_help_remember(pass, span_of(anchor));
  return anchor ?: g_strdup("");
}

#define SHARED_ANSWERS                                                                             \
  .find = find, .each_pass = mlirshPassesForEach, .each_dialect = each_dialect,                    \
  .description = mlirshPassGetDescription, .print_help = mlirshPassPrintHelp, .accepts = accepts,  \
  .anchor_ops = anchor_ops, .knows = knows

const PassRegistry linked_registry = {
    .offers_linked_passes = true, .anchor = linked_anchor, SHARED_ANSWERS};
const PassRegistry inside_registry = {.offers_linked_passes = true,
                                      .is_projects_own = is_projects_own,
                                      .anchor = linked_anchor,
                                      SHARED_ANSWERS};
const PassRegistry tool_registry = {.anchor = tool_anchor, SHARED_ANSWERS};

static void describe_if_new(Span name, void *out) {
  g_autofree char *pass = span_copy(name);
  if (catalog_has_own(pass))
    return;
  bool is_pipeline = find(name) == REGISTERED_PIPELINE;
  fputs(is_pipeline ? "    Pass Pipelines:\n" : "    Passes:\n", out);
  mlirshPassPrintHelp(name, text_write, out);
  g_autofree char *anchor = is_pipeline ? g_strdup("") : linked_anchor(pass);
  fprintf(out, HELP_TEXT_ANCHOR "%s\n", anchor);
}

static void describe_dialect(Span name, void *out) {
  fprintf(out, "%.*s, ", SPAN_ARGS(name));
}

void registry_describe_plugins(FILE *out) {
  fputs(HELP_TEXT_DIALECTS, out);
  each_dialect(describe_dialect, out);
  fputc('\n', out);
  mlirshPassesForEach(describe_if_new, out);
}
