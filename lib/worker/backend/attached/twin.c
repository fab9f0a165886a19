#include "lib/worker/backend/attached/twin.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include "agent/sibling.h"
#include "agent/wire.h"
#include "lib/protocol/channel.h"
#include "lib/support/allocator.h"
#include "lib/support/file.h"
#include "lib/worker/backend/attached/state.h"
#include "lib/worker/backend/tool/messages.h"

enum { READ_BYTES = 1 << 16, QUIET_MICROSECONDS = 200000 };

static void send_to(int socket, AgentRequest request, Span data, const int *fds, int fd_count) {
  request.length = data.length;
  g_autoptr(GString) bytes = g_string_new_len((const char *)&request, sizeof request);
  text_append(data, bytes);
  wire_send(socket, bytes->str, bytes->len, fds, fd_count); // A death shows in the answer.
}

void twin_send(Twin *twin, AgentRequest request, Span data, int file) {
  send_to(twin->socket, request, data, &file, file >= 0);
}

Twin *twin_ask_for_fork(Module *module, Twin *parent) {
  int ends[2] = {-1, -1}, lifeline[2] = {-1, -1}, log = file_in_memory((Span){0}, NULL);
  bool is_ready = log >= 0 && channel_open(ends, NULL) && pipe2(lifeline, O_CLOEXEC) == 0;
  Twin *twin = g_new(Twin, 1);
  *twin = (Twin){.module = module,
                 .socket = ends[0],
                 .lifeline = lifeline[1],
                 .log = log,
                 .inbox = g_string_new(NULL)};
  fcntl(log, F_SETFL, O_APPEND);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_usec = QUIET_MICROSECONDS},
             sizeof(struct timeval));
  const char *checkpoint = parent ? NULL : attached_state(module)->checkpoint;
  AUTO_CLOSE int door = checkpoint ? wire_connect(checkpoint) : -1;
  if (is_ready)
    send_to(parent       ? parent->socket
            : checkpoint ? door
                         : module->door,
            (AgentRequest){ASK_FORK}, (Span){0}, (int[]){ends[1], lifeline[0], log}, FORK_FDS);
  else
    g_clear_pointer(&twin, twin_free);
  file_close(&ends[1]);
  file_close(&lifeline[0]);
  return twin;
}

Twin *twin_fork(Module *module, Twin *parent, GError **error) {
  g_autoptr(Twin) twin = twin_ask_for_fork(module, parent);
  if (!twin) {
    fail_errno(error, "make a socket or a pipe");
    return NULL;
  }
  if (parent)
    twin_await(parent);
  twin->may_die = true;
  twin->pid = (pid_t)twin_await(twin).words[0];
  if (!parent && attached_state(module)->checkpoint)
    twin_await(twin); // It says that it is at its moment.
  twin->may_die = false;
  if (!twin->is_dead)
    return g_steal_pointer(&twin);
  fail(error, FAILURE_IO, "%s is gone, or cannot fork; `reload` starts it again",
       host_program_name());
  return NULL;
}

void twin_free(Twin *twin) {
  file_close(&twin->socket);
  file_close(&twin->lifeline);
  file_close(&twin->log);
  g_string_free(twin->inbox, true);
  g_free(twin->crash);
  g_free(twin);
}

GBytes *twin_take_log(Twin *twin) {
  struct stat status = {0};
  fstat(twin->log, &status);
  size_t length = MAX(status.st_size - twin->heard, 0);
  char *text = g_malloc(length + 1);
  length = length ? MAX(pread(twin->log, text, length, twin->heard), 0) : 0;
  text[length] = '\0';
  twin->heard += (off_t)length;
  return g_bytes_new_take(text, length);
}

void twin_pass_on_log(Twin *twin) {
  g_autoptr(GBytes) log = twin_take_log(twin);
  if (g_bytes_get_size(log))
    tool_messages_pass_on(twin->module, span_of_bytes(log));
}

void twin_follow_into_death(Twin *twin) {
  g_autoptr(GBytes) log = twin_take_log(twin);
  Span last_words = span_of_bytes(log);
  tool_messages_pass_on(twin->module, last_words);
  fflush(NULL);
  if (WIFEXITED(twin->status))
    _exit(WEXITSTATUS(twin->status));
  if (twin->crash)
    crash_leave(twin->crash);
  bool is_exhausted =
      span_find(last_words, "std::bad_alloc") || span_find(last_words, "LLVM ERROR: out of memory");
  int number = is_exhausted ? EXHAUSTION_SIGNAL : WTERMSIG(twin->status);
  signal(number, SIG_DFL);
  raise(number);
  _exit(1);
}

/// False if the twin is gone. What a silent one has printed is shown meanwhile.
static bool fill_inbox(Twin *twin, size_t wanted) {
  GString *inbox = twin->inbox;
  while (inbox->len - twin->taken < wanted) {
    g_string_erase(inbox, 0, (gssize)twin->taken);
    twin->taken = 0;
    size_t used = inbox->len, room = MAX(wanted, READ_BYTES);
    ssize_t count = read(twin->socket, g_string_set_size(inbox, used + room)->str + used, room);
    int problem = errno;
    g_string_truncate(inbox, used + MAX(count, 0));
    if (count == 0 || (count < 0 && problem != EINTR && problem != EAGAIN))
      return false;
    if (count < 0 && twin->module->status->step)
      twin_pass_on_log(twin);
  }
  return true;
}

static bool receive(Twin *twin, Said *said) {
  size_t size = sizeof said->message;
  if (!fill_inbox(twin, size))
    return false;
  memcpy(&said->message, twin->inbox->str + twin->taken, size);
  if (!fill_inbox(twin, size + said->message.length))
    return false;
  said->text = (Span){twin->inbox->str + twin->taken + size, said->message.length};
  twin->taken += size + said->text.length;
  return true;
}

static void note_frame(Twin *twin, Span place) {
  Crash *crash = twin->crash = twin->crash ?: g_new0(Crash, 1);
  g_autofree char *text = span_copy(place);
  char *path = NULL;
  uintptr_t offset = g_ascii_strtoull(text, &path, 10);
  if (!*path || crash->count == CRASH_FRAMES)
    return;
  CrashFrame *frame = &crash->frames[crash->count++];
  frame->address = offset;
  g_strlcpy(frame->file, path + 1, sizeof frame->file);
}

bool twin_hear(Twin *twin, Said *said) {
  const AgentMessage *message = &said->message;
  while (!twin->is_dead) {
    if (!receive(twin, said))
      said->message = (AgentMessage){SAY_DEATH, .words = {SIGKILL}};
    if (message->kind == SAY_FRAME) {
      note_frame(twin, said->text);
    } else if (message->kind == SAY_DEATH) {
      twin->is_dead = true;
      twin->status = (int)message->words[0];
      if (twin->crash)
        twin->crash->overflowed = message->flag;
    } else {
      if (message->kind == SAY_DONE && twin->pid == twin->module->companion.pid)
        twin->module->companion.faults = (int64_t)message->words[2];
      return message->kind != SAY_DONE;
    }
  }
  if (!twin->may_die)
    twin_follow_into_death(twin);
  *said = (Said){{SAY_DONE}};
  return false;
}

AgentMessage twin_await(Twin *twin) {
  Said said;
  while (twin_hear(twin, &said))
    if (said.message.waits)
      twin_send(twin, (AgentRequest){ASK_RESUME}, (Span){0}, -1);
  return said.message;
}

AgentMessage twin_ask(Twin *twin, AgentRequest request, Span data) {
  twin_send(twin, request, data, -1);
  return twin_await(twin);
}

GString *twin_join_words(const char *const *words) {
  GString *joined = g_string_new(NULL);
  EACH_STRING (word, words)
    g_string_append_c(g_string_append(joined, word), '\0');
  return joined;
}
