#include "lib/log/log.h"

#include "lib/log/before.h"
#include "lib/log/clean.h"
#include "lib/support/error.h"

static void clear_step(void *step) {
  g_ptr_array_unref(((LogStep *)step)->dumps);
  g_clear_pointer(&((LogStep *)step)->unseen, g_ptr_array_unref);
}

/// Step 0 is what the first pass was given.
static void add_source(Log *log, const GPtrArray *first) {
  LogStep source = {{"", 0}, g_ptr_array_new_with_free_func(g_free)};
  EACH (const LogDump, dump, first) {
    LogDump given = {.text = dump->before,
                     .around = dump->around,
                     .symbol = dump->symbol,
                     .position = dump->position,
                     .is_top = dump->is_top};
    if (given.text.length)
      g_ptr_array_add(source.dumps, g_memdup2(&given, sizeof given));
  }
  g_array_append_val(log->steps, source);
}

static void add_steps(Log *log) {
  g_autoptr(GPtrArray) groups = log_steps_group(log->dumps);
  if (g_array_index(log->dumps, LogDump, 0).is_before) {
    log_before_add_steps(log->steps, groups, log->texts);
    return;
  }
  add_source(log, groups->pdata[0]);
  EACH (GPtrArray, dumps, groups) {
    LogStep step = {.pass = ((const LogDump *)dumps->pdata[0])->pass,
                    .dumps = g_ptr_array_ref(dumps)};
    g_array_append_val(log->steps, step);
  }
}

Log *log_new(GBytes *file, const char *name, GError **error) {
  GBytes *clean = log_clean(file, name, error);
  if (!clean)
    return NULL;
  g_autoptr(Log) log = g_new(Log, 1);
  log->texts = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
  g_ptr_array_add(log->texts, clean);
  log->dumps = log_dumps_read(span_of_bytes(clean), log->texts);
  log->steps = g_array_new(false, false, sizeof(LogStep));
  g_array_set_clear_func(log->steps, clear_step);
  if (!log->dumps->len) {
    fail(error, FAILURE_PARSE,
         "%s holds no \"IR Dump After\" or \"IR Dump Before\" heading; such a log is the standard "
         "error of "
         "--mlir-print-ir-after-all",
         name);
    return NULL;
  }
  add_steps(log);
  return g_steal_pointer(&log);
}

void log_free(Log *log) {
  g_array_unref(log->steps);
  g_array_unref(log->dumps);
  g_ptr_array_unref(log->texts);
  g_free(log);
}

const LogDump *log_top(const Log *log, int step) {
  const GPtrArray *dumps = log_step(log, step)->dumps;
  const LogDump *first = dumps->len ? dumps->pdata[0] : NULL;
  return first && first->is_top ? first : NULL;
}

bool log_failed(const Log *log, int step) {
  EACH (const LogDump, dump, log_step(log, step)->dumps)
    if (dump->failed)
      return true;
  return false;
}

GBytes *log_text(const Log *log, int step) {
  const LogDump *top = log_top(log, step);
  if (top)
    return g_bytes_new_with_free_func(top->text.data, top->text.length,
                                      (GDestroyNotify)g_ptr_array_unref,
                                      g_ptr_array_ref(log->texts));
  GString *out = g_string_new(NULL);
  EACH (const LogDump, dump, log_step(log, step)->dumps)
    text_append(dump->text, out);
  return g_string_free_to_bytes(out);
}
