// The session as a lit test.
#include "lib/export/export.h"
#include "lib/lit/checks/writer.h"
#include "lib/session/place.h"

bool export_test(Session *session, GString *out, GError **error) {
  const Plan *plan = session->plan;
  PrintRequest shown = {session_style(session, true, false)};
  if (session->settings.debug_info)
    return fail(error, FAILURE_UNSUPPORTED,
                "locations would differ in the test's own file; use `set debug-info off`");
  g_autoptr(GBytes) source = place_print(session, (Place){plan, 0}, NULL, error);
  g_autoptr(GBytes) result =
      source ? place_print(session, (Place){plan, plan_length(plan)}, &shown, error) : NULL;
  g_autoptr(GPtrArray) programs =
      result ? export_programs(session, "mlir-opt", "\x01", true, error) : NULL;
  if (!programs)
    return false;
  g_autofree char *pipe = g_strjoinv(" | ", (char **)programs->pdata);
  g_autoptr(GString) run = g_string_new(pipe);
  if (strpbrk(run->str, "\r\n"))
    return fail(error, FAILURE_UNSUPPORTED,
                "a line break, in a name or a here-document, cannot stand in a RUN line");
  g_string_replace(run, "%", "%%", 0);
  g_string_replace(run, "\x01", "%s", 1);

  // Strings in the IR must not be read as directives: not by FileCheck, and after END. not by lit.
  Span text = span_of_bytes(source);
  g_autoptr(GString) prefix = g_string_new("CHECK");
  while (span_find(text, prefix->str))
    g_string_append_c(prefix, 'X');
  g_string_append_printf(out, "// RUN: %s | FileCheck %%s", run->str);
  if (strcmp(prefix->str, "CHECK") != 0)
    g_string_append_printf(out, " --check-prefix=%s", prefix->str);
  g_string_append(out, memchr(text.data, '"', text.length) ? "\n// END.\n\n" : "\n\n");
  checks_write(out, text, span_of_bytes(result), prefix->str);
  return true;
}
