#include "lib/exec/bench.h"

#include <math.h>
#include <sched.h>

#include "lib/support/json.h"

enum { FEWEST_ROUNDS = 5, MOST_ROUNDS = 41, MOST_CALLS = 1 << 24 };

/// A sample is long enough for the clock. Sampling ends early for a slow program, and for one that
/// frees nothing, which is usual for lowered tensor code.
static const double SAMPLE_SECONDS = 0.005, SECONDS_EACH = 1, MEMORY_EACH = 1e9;

/// Two processes of one program can differ steadily by a tenth, so a comparison spreads each
/// program's samples over several, unless they take long to start.
enum { MOST_COPIES = 3 };

typedef struct {
  GPtrArray *copies; // Of PausedJob.
  int calls;
  GArray *samples;
} Runner;

static void runner_clear(Runner *runner) {
  g_ptr_array_unref(runner->copies);
  g_array_unref(runner->samples);
}

static bool sample(const Runner *runner, guint round, int core, Pause *pause, GError **error) {
  return paused_job_resume(runner->copies->pdata[round % runner->copies->len],
                           (Resumption){runner->calls, core}, pause, error);
}

/// Doubles the calls in a sample until it is long enough, which also warms the program up.
static bool add_copy(Engine *engine, const PreparedCall *program, Runner *runner, GError **error) {
  Question question = EXECUTION(bench, &program->executable, &program->call);
  PausedJob *job = engine_start_paused(engine, &question, error);
  if (!job)
    return false;
  g_ptr_array_add(runner->copies, job);
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "warming up", 0);
  for (;; runner->calls *= 2) {
    Pause pause = {0};
    if (!sample(runner, runner->copies->len - 1, sched_getcpu(), &pause, error))
      return false;
    if (pause.seconds >= SAMPLE_SECONDS || runner->calls == MOST_CALLS)
      return true;
  }
}

static int by_value(gconstpointer a, gconstpointer b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static json_t *summarise(const Runner *runner) {
  g_array_sort(runner->samples, by_value);
  const double *sorted = (const double *)runner->samples->data;
  guint last = runner->samples->len - 1;
  return json_pack("{sf sf sf sf sf si si}", "median",
                   (sorted[last / 2] + sorted[(last + 1) / 2]) / 2, "low", sorted[last / 4], "high",
                   sorted[last - last / 4], "min", sorted[0], "max", sorted[last], "samples",
                   last + 1, "calls", runner->calls);
}

static bool take_samples(Engine *engine, const GArray *runners, double limit, GError **error) {
  double deadline = clock_seconds() + SECONDS_EACH * runners->len, memory = 0, least = INFINITY;
  for (int round = 0; round < FEWEST_ROUNDS ||
                      (round < MOST_ROUNDS && clock_seconds() < deadline && memory < MEMORY_EACH);
       round++) {
    engine_report_progress(engine, "round %d", round + 1);
    int core = sched_getcpu(); // Cores differ in speed, and each job would keep to its own.
    for (guint turn = 0; turn < runners->len; turn++) {
      const Runner *runner = &g_array_index(runners, Runner, (turn + round) % runners->len);
      Pause pause = {0};
      if (!sample(runner, round, core, &pause, error))
        return false;
      g_array_append_val(runner->samples, (double){pause.seconds / runner->calls});
      memory = MAX(memory, (double)pause.memory * runner->copies->len);
      least = MIN(least, pause.seconds / runner->calls);
    }
    if (round && least > limit)
      break;
  }
  return true;
}

bool bench_within_noise(const json_t *a, const json_t *b) {
  return json_get_number(a, "low") <= json_get_number(b, "high") &&
         json_get_number(b, "low") <= json_get_number(a, "high");
}

json_t *bench_run(Engine *engine, const PreparedCall *programs, guint count, double limit,
                  GError **error) {
  g_autoptr(GArray) runners = g_array_new(false, true, sizeof(Runner));
  g_array_set_clear_func(runners, (GDestroyNotify)runner_clear);
  for (guint i = 0; i < count; i++)
    g_array_append_val(runners,
                       ((Runner){g_ptr_array_new_with_free_func((GDestroyNotify)paused_job_free), 1,
                                 g_array_new(false, false, sizeof(double))}));
  double deadline = clock_seconds() + SECONDS_EACH * count;
  for (int copy = 0; !copy || (copy < MOST_COPIES && count > 1 && clock_seconds() < deadline);
       copy++)
    for (guint i = 0; i < count; i++)
      if (!add_copy(engine, &programs[i], &g_array_index(runners, Runner, i), error))
        return NULL;
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "timing,", 0);
  if (!take_samples(engine, runners, limit, error))
    return NULL;
  json_t *summaries = json_array();
  for (guint i = 0; i < count; i++)
    json_array_append_new(summaries, summarise(&g_array_index(runners, Runner, i)));
  return summaries;
}
