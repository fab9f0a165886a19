// How the settings have IR printed.
#include "lib/session/session.h"

json_t *session_style(const Session *session, bool may_elide, bool on_terminal) {
  const Settings *settings = &session->settings;
  json_t *style = json_pack("{sb sb sb}", "generic", settings->generic, "debug-info",
                            settings->debug_info, "local-scope", settings->local_scope);
  if (settings->location_names)
    json_object_set_new(style, "location-names", json_true());
  if (settings->value_users)
    json_object_set_new(style, "value-users", json_true());
  if (settings->unique_ids)
    json_object_set_new(style, "unique-ids", json_true());
  int limit = settings->elide != SETTING_AUTO ? settings->elide : on_terminal ? 64 : 0;
  if (may_elide && limit)
    json_object_set_new(style, "elide-elements", json_integer(limit));
  if (may_elide && limit && on_terminal)
    json_object_set_new(style, "elide-resources", json_integer(MAX(limit, 256)));
  return style;
}
