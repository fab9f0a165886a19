// How the settings have IR printed.
#include "lib/session/session.h"
#include "lib/support/json.h"

PrintStyle session_style(const Session *session, bool may_elide, bool on_terminal) {
  const Settings *settings = &session->settings;
  int elements = may_elide ? settings_elide(settings, on_terminal) : 0;
  int resources = may_elide ? settings_elide_resources(settings, on_terminal) : 0;
  return (PrintStyle){.generic = settings->generic,
                      .debug_info = settings->debug_info,
                      .local_scope = settings->local_scope,
                      .location_names = settings->location_names,
                      .value_users = settings->value_users,
                      .unique_ids = settings->unique_ids,
                      .elide_elements = {elements, elements},
                      .elide_resources = {resources, resources}};
}

static OptionalInt limit_in(const json_t *words, const char *key) {
  return (OptionalInt){json_object_get(words, key), json_get_int(words, key)};
}

IrPrinting session_ir_printing(const Session *session) {
  const json_t *words = session->ir_printing;
  PrintStyle style = session_style(session, false, false);
  style.generic |= json_get_bool(words, "generic");
  style.debug_info |= json_get_bool(words, "debug-info");
  style.elide_elements = limit_in(words, "elide-elements");
  style.elide_resources = limit_in(words, "elide-resources");
  return (IrPrinting){json_get_bool(words, "before"),
                      json_get_bool(words, "after"),
                      json_get_bool(words, "after-change"),
                      json_get_bool(words, "after-failure"),
                      json_get_bool(words, "module-scope"),
                      json_get_string(words, "dir"),
                      style};
}
