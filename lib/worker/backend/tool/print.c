#include "lib/worker/backend/tool/print.h"

#include "lib/worker/backend/tool/call.h"
#include "lib/worker/backend/tool/change.h"
#include "lib/worker/backend/view.h"

/// Read back from its own print, each op's location is its line there.
static bool report_lines(const Module *module, GBytes *text, const Printer *printer,
                         GError **error) {
  g_autoptr(GBytes) generic =
      tool_filter(module, span_of_bytes(text), STRINGS(TOOL_GENERIC_FLAGS), FAILURE_PARSE, error);
  return generic && view_report_lines(module, span_of_bytes(generic), printer, error);
}

void tool_add_style_flags(const PrintStyle *style, GStrvBuilder *flags) {
  g_autofree char *elide_resources =
      g_strdup_printf("--mlir-elide-resource-strings-if-larger=%d", style->elide_resources.value);
  g_autofree char *elide =
      g_strdup_printf("--mlir-elide-elementsattrs-if-larger=%d", style->elide_elements.value);
  const struct {
    bool on;
    const char *flag;
  } choices[] = {{style->generic, "--mlir-print-op-generic"},
                 {style->debug_info, "--mlir-print-debuginfo"},
                 {style->local_scope, "--mlir-print-local-scope"},
                 {style->location_names, "--mlir-use-nameloc-as-prefix"},
                 {style->value_users, "--mlir-print-value-users"},
                 {style->unique_ids, "--mlir-print-unique-ssa-ids"},
                 {style->elide_elements.given, elide},
                 {style->elide_resources.given, elide_resources}};
  for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
    if (choices[i].on)
      g_strv_builder_add(flags, choices[i].flag);
}

bool tool_print(Module *module, const PrintStyle *style, const Printer *printer, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  tool_add_style_flags(style, builder);
  g_auto(GStrv) flags = g_strv_builder_end(builder);
  g_autoptr(GBytes) text =
      tool_filter(module, tool_input(module), (const char *const *)flags, FAILURE_VERIFIER, error);
  if (!text)
    return false;
  printer->write(span_of_bytes(text), printer->data);
  return !printer->on_line || report_lines(module, text, printer, error);
}
