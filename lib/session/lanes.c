#include "lib/session/lanes.h"

#include <poll.h>
#include <unistd.h>

#include "lib/engine/job.h"
#include "lib/protocol/channel.h"
#include "lib/protocol/process.h"
#include "lib/protocol/shared.h"
#include "lib/session/files.h"
#include "lib/support/interrupt.h"
#include "lib/support/json.h"

enum { TICK_MILLISECONDS = 20 };

struct Lane {
  Session *session;
  const LaneWork *work;
  int number, count;
  int socket;      // -1 in the shell itself.
  GError *failure; // Of `hear`.
};

int lane_number(const Lane *lane) {
  return lane->number;
}

int lane_count(const Lane *lane) {
  return lane->count;
}

static void move_to_list(gpointer path, gpointer value G_GNUC_UNUSED, gpointer list) {
  g_ptr_array_add(list, g_strdup(path));
}

static bool send_message(const Lane *lane, LaneMessage message) {
  g_autoptr(GPtrArray) reads = texts_new();
  g_hash_table_foreach(engine_files_read(lane->session->engine), move_to_list, reads);
  g_hash_table_remove_all(engine_files_read(lane->session->engine));
  message.reads = texts_of(reads);
  return channel_send(lane->socket, LaneMessage_type(), &message, NULL, 0);
}

int lane_tell(Lane *lane, json_t *news) {
  g_autoptr(json_t) owned = news;
  if (lane->socket < 0) {
    int answer = lane->failure ? -1 : lane->work->hear(owned, lane->work->data, &lane->failure);
    return lane->failure ? -1 : answer;
  }
  g_autofree char *text = json_to_line(owned);
  g_autoptr(LaneMessage) answer = send_message(lane, (LaneMessage){text})
                                      ? channel_receive(lane->socket, LaneMessage_type(), NULL, 0)
                                      : NULL;
  return answer ? answer->answer : -1;
}

static void ignore_log(Span lines G_GNUC_UNUSED, const Source *source G_GNUC_UNUSED,
                       void *data G_GNUC_UNUSED) {}

static void ignore_progress(const char *text G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}

G_GNUC_NORETURN static void be_lane(Lane lane) {
  Session *session = lane.session;
  process_become_shell();
  job_forget_all();
  shared_close();
  session->engine = engine_new(&session->settings, (EngineObserver){ignore_log, ignore_progress});
  session->rewrites = NULL;
  GError *error = NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, lane.work->label, 0);
  bool ok = lane.work->work(session, &lane, lane.work->data, &error);
  Failure failure = ok ? (Failure){0} : failure_as_record(error);
  send_message(&lane, (LaneMessage){.failure = ok ? NULL : &failure});
  _exit(0);
}

/// False once the lane has ended.
static bool serve(Session *session, const LaneWork *work, int socket, GError **error) {
  g_autoptr(LaneMessage) message = channel_receive(socket, LaneMessage_type(), NULL, 0);
  if (!message)
    return fail(error, FAILURE_IO, "a fork of the shell has died");
  EACH_STRING (path, message->reads)
    session_note_input(session, path);
  if (message->failure)
    fail_as_recorded(error, message->failure);
  g_autoptr(json_t) news = message->news ? json_loads(message->news, JSON_ALLOW_NUL, NULL) : NULL;
  return news &&
         channel_send(socket, LaneMessage_type(),
                      &(LaneMessage){.answer = work->hear(news, work->data, error)}, NULL, 0);
}

static void start_lane(Lane lane, GPtrArray *lanes, GError **error) {
  int ends[2];
  if (!channel_open(ends, error))
    return;
  lane.socket = ends[1];
  pid_t pid = process_fork();
  if (pid == 0)
    be_lane(lane);
  if (pid < 0) {
    fail_errno(error, "fork");
    close(ends[0]);
  } else {
    g_ptr_array_add(lanes, process_adopt(pid, ends[0]));
  }
  close(ends[1]);
}

bool lanes_run(Session *session, const LaneWork *work, int most, GError **error) {
  int count = plan_can(session->plan, CAN_USE_DIALECTS)
                  ? MIN(settings_parallel_jobs(&session->settings), most)
                  : 1;
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, work->label, 0);
  if (count <= 1) {
    Lane lane = {session, work, 0, 1, -1};
    work->work(session, &lane, work->data, error);
    session_use_settings_of(session, session->plan->source);
    if (lane.failure)
      g_clear_error(error);
    return lane.failure ? fail_with(error, &lane.failure) : !*error;
  }
  g_autoptr(GPtrArray) lanes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free);
  for (int i = 0; i < count && !*error; i++)
    start_lane((Lane){session, work, i, count}, lanes, error);
  g_autofree struct pollfd *sockets = g_new(struct pollfd, count);
  while (!*error && lanes->len && interrupt_check(error)) {
    for (guint i = 0; i < lanes->len; i++)
      sockets[i] = (struct pollfd){((const Process *)lanes->pdata[i])->socket, POLLIN, 0};
    poll(sockets, lanes->len, TICK_MILLISECONDS);
    interrupt_listen();
    for (guint i = lanes->len; i-- > 0 && !*error;)
      if (sockets[i].revents && !serve(session, work, sockets[i].fd, error))
        g_ptr_array_remove_index(lanes, i);
  }
  return !*error;
}
