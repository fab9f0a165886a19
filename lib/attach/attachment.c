#include "lib/attach/attachment.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "lib/pipeline/tool_help.h"
#include "lib/protocol/channel.h"
#include "lib/support/file.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"
#include "lib/support/program.h"

enum { TICK_MILLISECONDS = 20 };

static Resident usher;
static Attachment attachment = {.door = -1};
static Backend backend;

void attachment_end(void) {
  program_stop(&usher);
  file_close(&attachment.door);
  g_strfreev(attachment.files);
  for (int group = 0; group < GROUP_IF_USED; group++)
    g_free(attachment.lacks[group]);
  json_decref(attachment.known);
  attachment = (Attachment){.door = -1};
}

bool attachment_is_broken(void) {
  return attachment.door >= 0 && poll(&(struct pollfd){attachment.door}, 1, 0) > 0;
}

static void stay_beside(const char *reason) {
  host_leave_tool(g_intern_string(reason));
  attachment_end();
}

/// Attaches with what works.
static void decide(void) {
  if (attachment.lacks[GROUP_BASE]) {
    stay_beside(attachment.lacks[GROUP_BASE]);
    return;
  }
  backend = *host_config()->attached_backend;
  backend.abilities &= ~((attachment.lacks[GROUP_REWRITES] ? CAN_WATCH_PASSES : 0) |
                         (attachment.lacks[GROUP_TAGS] ? CAN_TAG : 0));
  host_attach(&attachment, &backend);
}

/// What is remembered of a tool holds for one build of the agent.
static char *topic_of(const char *name) {
  g_autofree char *agent = program_installed_file(MLIRSH_AGENT);
  g_autofree char *stamp = file_stamp(agent);
  return g_strconcat(name, " ", stamp, NULL);
}

// ---- Starting

static GString *read_report(int pipe, GError **error) {
  g_autoptr(GString) report = g_string_new(NULL);
  for (;;) {
    char piece[4096];
    bool is_ready = poll(&(struct pollfd){pipe, POLLIN}, 1, TICK_MILLISECONDS) > 0;
    ssize_t count = is_ready ? read(pipe, piece, sizeof piece) : -1;
    interrupt_listen();
    if (!interrupt_check(error))
      return NULL;
    if (count == 0)
      return g_steal_pointer(&report);
    g_string_append_len(report, piece, MAX(count, 0));
  }
}

/// "mlir::Operation::fold", from its mangled name.
static char *plain_name(const char *mangled) {
  GString *name = g_string_new(NULL);
  char *rest = (char *)mangled + strcspn(mangled, G_CSET_DIGITS);
  for (size_t length = 0; (length = g_ascii_strtoull(rest, &rest, 10)) && length <= strlen(rest);
       rest += length)
    if (!g_str_has_prefix(rest, "_GLOBAL_"))
      g_string_append_printf(name, "%s%.*s", name->len ? "::" : "", (int)length, rest);
  return g_string_free(name, false);
}

GStrv agent_read_report(Span report, char *lacks[GROUP_IF_USED]) {
  g_autoptr(GStrvBuilder) files = g_strv_builder_new();
  for (Span line; span_next_line(&report, &line);) {
    g_autofree char *text = span_copy(line);
    g_auto(GStrv) words = g_strsplit(text, " ", 4);
    int group = 0;
    if (g_str_has_prefix(text, "file ")) {
      g_strv_builder_add(files, text + strlen("file "));
    } else if (g_strv_length(words) == 4 && text_to_int(words[1], 0, GROUP_REWRITES, &group) &&
               !lacks[group]) {
      g_autofree char *name = plain_name(words[2]);
      lacks[group] = g_strconcat(name, " ", words[3], NULL);
    }
  }
  return g_strv_builder_end(files);
}

static GString *usher_in(const char *program, const char *agent, GError **error) {
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  g_auto(GStrv) command = host_tool_command(STRINGS(NULL));
  g_strv_builder_add_many(builder, program, agent, NULL);
  g_strv_builder_addv(builder, (const char **)command);
  g_auto(GStrv) argv = g_strv_builder_end(builder);
  int door[2], report[2];
  if (!channel_open(door, error) || !channel_open(report, error))
    return NULL;
  attachment.door = door[0];
  bool is_started =
      program_start((const char *const *)argv, (int[]){door[1], report[1]}, &usher, error);
  close(door[1]);
  close(report[1]);
  AUTO_CLOSE int pipe = report[0];
  return is_started ? read_report(pipe, error) : NULL;
}

const char *agent_obstacle(void) {
  g_autofree char *program = program_installed_file(MLIRSH_USHER);
  g_autofree char *agent = program_installed_file(MLIRSH_AGENT);
  if (!g_file_test(program, G_FILE_TEST_EXISTS) || !g_file_test(agent, G_FILE_TEST_EXISTS))
    return "this build of mlirsh has no agent, which is only for x86-64";
  return strpbrk(agent, " :") ? "a library cannot be preloaded from a path with a space or a colon"
                              : NULL;
}

static const char *find_obstacle(void) {
  return host_has_driver_flag(host_config(), true) ? "one of its flags is for its own driver"
                                                   : agent_obstacle();
}

bool attachment_start(GError **error) {
  const HostConfig *host = host_config();
  if (!host->tool || host->is_inside || host->outside || host->refuses_preloading)
    return true;
  stay_beside("attaching was interrupted");
  g_autofree char *program = program_installed_file(MLIRSH_USHER);
  g_autofree char *agent = program_installed_file(MLIRSH_AGENT);
  g_autofree char *topic = topic_of("why beside");
  g_autoptr(GBytes) recalled = tool_help_recall(topic);
  const char *obstacle = find_obstacle()
                             ?: span_of_bytes(recalled).length ? span_of_bytes(recalled).data
                                                               : NULL;
  if (obstacle) {
    stay_beside(obstacle);
    return true;
  }
  g_autoptr(GString) report = usher_in(program, agent, error);
  if (!report)
    return false;
  attachment.files = agent_read_report(span_of_string(report), attachment.lacks);
  if (!report->len)
    attachment.lacks[GROUP_BASE] =
        g_strdup("mlirsh found none of MLIR's symbols in what it runs, as after `strip`");
  decide();
  if (!host->attachment)
    tool_help_remember(topic, span_of(host->why_beside));
  return true;
}

// ---- Probing

static const char *const GROUP_NAMES[GROUP_IF_USED] = {"base", "lines", "tags", "rewrites"};

/// Adds to `known` why a group fails, or what it finds.
static bool probe(Engine *engine, SymbolGroup group, json_t *known, GError **error) {
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (engine_ask(engine, &QUESTION(probe, NULL, 0, &(ProbeRequest){group}), &reply, &failure)) {
    if (group == GROUP_BASE)
      json_object_set_new(known, "producer", json_text(REPLY(probe, &reply)->producer));
    return true;
  }
  if (failure_kind(failure) == FAILURE_INTERRUPTED)
    return fail_with(error, &failure);
  g_autofree char *reason = g_strdup_printf(
      "%s%.*s", failure_kind(failure) == FAILURE_UNSUPPORTED ? "" : "a probe of it failed: ",
      (int)strcspn(failure->message, "\n"), failure->message);
  json_object_set_new(known, GROUP_NAMES[group], json_text(reason));
  return true;
}

static json_t *probe_all(Engine *engine, GError **error) {
  g_autoptr(json_t) known = json_object();
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "trying the tool", 0);
  for (int group = 0; group < GROUP_IF_USED && !json_object_get(known, GROUP_NAMES[GROUP_BASE]);
       group++)
    if (!attachment.lacks[group] && !probe(engine, group, known, error))
      return NULL;
  g_auto(Reply) reply = {0};
  g_autoptr(GError) failure = NULL;
  if (!json_object_get(known, GROUP_NAMES[GROUP_BASE]) &&
      engine_ask(engine, &QUESTION(anchors, NULL, 0, NULL), &reply, &failure))
    json_object_set(known, "anchors", REPLY(anchors, &reply)->ops);
  return interrupt_check(error) ? g_steal_pointer(&known) : NULL;
}

bool attachment_probe(Engine *engine, GError **error) {
  if (!host_config()->attachment)
    return true;
  g_autofree char *topic = topic_of("probes");
  g_autoptr(GBytes) recalled = tool_help_recall(topic);
  attachment.known = recalled ? json_loads(span_of_bytes(recalled).data, 0, NULL) : NULL;
  if (!attachment.known) {
    attachment.known = probe_all(engine, error);
    if (!attachment.known)
      return false;
    g_autofree char *text = json_to_line(attachment.known);
    tool_help_remember(topic, span_of(text));
  }
  for (int group = 0; group < GROUP_IF_USED; group++)
    attachment.lacks[group] =
        attachment.lacks[group] ?: g_strdup(json_get_string(attachment.known, GROUP_NAMES[group]));
  decide();
  return true;
}
