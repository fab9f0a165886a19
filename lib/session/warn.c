// The warnings that a session gathers for its caller.
#include "lib/session/session.h"

void session_warn(Session *session, const char *format, ...) {
  FORMATTED(text, format);
  if (!g_ptr_array_find_with_equal_func(session->warnings, text, g_str_equal, NULL))
    g_ptr_array_add(session->warnings, g_steal_pointer(&text));
}
