// A live module in a recorded program. It works as in an attached tool, but for what takes a call.
#include "lib/pipeline/help_text.h"
#include "lib/worker/backend/attached/backend.h"
#include "lib/worker/backend/backends.h"

static bool refuse(const char *what, GError **error) {
  return fail(error, FAILURE_UNSUPPORTED,
              "%s cannot work in the recorded program; `save` the module, and open it with --opt "
              "and the project's *-opt program",
              what);
}

static bool can_print_topic(const char *topic G_GNUC_UNUSED) {
  return false;
}

static bool load(Module *module, const Source *source, GError **error) {
  Attached *attached = attached_state(module);
  if (source->program) {
    attached->checkpoint = source->program->socket;
    attached->lacks = source->program->lacks;
  }
  module->reproducer = json_object();
  ToolChange change = {
      .input = span_of_bytes(source->bytes), .name = source->name, .kind = FAILURE_PARSE};
  if (attached->tool.read(module, change, error))
    return true;
  g_prefix_error(error, failure_kind(*error) == FAILURE_IO ? "reading %s: " : "reading %s ",
                 source->name);
  return false;
}

static bool list_passes(Module *module, FILE *out, GError **error) {
  static const char ENTRY[] = "\n      --";
  Twin *twin = attached_state(module)->twin;
  twin_ask(twin, (AgentRequest){ASK_PASSES}, (Span){0});
  g_autoptr(GBytes) log = twin_take_log(twin);
  g_auto(GStrv) entries = g_strsplit(span_of_bytes(log).data, ENTRY, -1);
  g_autoptr(Twin) spare = NULL;
  bool is_pass = true;
  fputs(*entries, out);
  EACH_STRING (entry, entries + 1) {
    g_autofree char *name = g_strndup(entry, strcspn(entry, " \n"));
    const char *anchor = is_pass ? attached_ask_anchor(module, &spare, name, error) : "";
    if (!anchor)
      return false;
    fprintf(out, "%s%s\n" HELP_TEXT_ANCHOR "%s", ENTRY, entry, anchor);
    is_pass &= !strstr(entry, "\n    Pass Pipelines:");
  }
  return true;
}

const Backend *live_backend(void) {
  static Backend backend;
  backend = attached_backend;
  backend.abilities &= ~CAN_GIVE_COMMAND;
  backend.refuse = refuse;
  backend.can_print_topic = can_print_topic;
  backend.load = load;
  backend.list_passes = list_passes;
  return &backend;
}
