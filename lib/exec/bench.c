#include "lib/exec/bench.h"

#include <math.h>
#include <sched.h>

#include "lib/support/interrupt.h"

enum { FEWEST_ROUNDS = 5, MOST_CALLS = 1 << 24 };
/// Sampling ends early for a slow program, and for one that does not free what it allocates.
static const double SECONDS_EACH = 1, MEMORY_EACH = 1e9;
/// Two processes of one program can differ steadily by a tenth, so a comparison spreads each
/// program's samples over several, unless they take long to start.
enum { MOST_COPIES = 3 };

typedef struct {
  double sample_seconds;
  int rounds;
  bool drops;
} Pace;
static const Pace THOROUGH = {0.005, 41}, BRISK = {0.002, 9, true};

Runner *runner_new(const PreparedCall *program) {
  Runner runner = {program, g_ptr_array_new_with_free_func((GDestroyNotify)paused_job_free), 1,
                   g_array_new(false, false, sizeof(double))};
  return g_memdup2(&runner, sizeof runner);
}

void runner_free(Runner *runner) {
  g_ptr_array_unref(runner->copies);
  g_array_unref(runner->samples);
  g_clear_error(&runner->failure);
  g_free(runner);
}

static double sample_at(const Runner *runner, guint rank) {
  return g_array_index(runner->samples, double, rank);
}

double runner_median(const Runner *runner) {
  guint count = runner->samples->len;
  if (!count || runner->failure)
    return INFINITY;
  return (sample_at(runner, (count - 1) / 2) + sample_at(runner, count / 2)) / 2;
}

Timing runner_timing(const Runner *runner) {
  guint last = runner->samples->len - 1;
  return (Timing){.median = runner_median(runner),
                  .min = sample_at(runner, 0),
                  .max = sample_at(runner, last),
                  .low = sample_at(runner, last / 4),
                  .high = sample_at(runner, last - last / 4),
                  .samples = (int)last + 1,
                  .calls = runner->calls};
}

bool bench_within_noise(const Timing *a, const Timing *b) {
  // Two processes of one program differ by this much in where their memory happens to lie.
  static const double LUCK = 1.1;
  return (a->low <= b->high && b->low <= a->high) ||
         MAX(a->median, b->median) < LUCK * MIN(a->median, b->median);
}

bool runners_compile(Engine *engine, const GPtrArray *runners, GError **error) {
  g_autofree Question *questions = g_new(Question, runners->len);
  g_autofree FirstPause *pauses = g_new0(FirstPause, runners->len);
  for (guint i = 0; i < runners->len; i++) {
    const PreparedCall *program = ((const Runner *)runners->pdata[i])->program;
    questions[i] = EXECUTION(bench, &program->executable, &program->call);
  }
  bool ok = engine_start_paused(engine, questions, runners->len, pauses, error);
  for (guint i = 0; i < runners->len; i++) {
    Runner *runner = runners->pdata[i];
    runner->agrees = pauses[i].pause.agrees;
    runner->failure = pauses[i].failure;
    if (pauses[i].job)
      g_ptr_array_add(runner->copies, pauses[i].job);
  }
  return ok;
}

static bool sample(Runner *runner, guint copy, int core, Pause *pause) {
  return !runner->failure && !runner->is_dropped &&
         paused_job_resume(runner->copies->pdata[copy % runner->copies->len],
                           (Resumption){runner->calls, core}, pause, &runner->failure);
}

/// Doubles the calls in a sample until it is long enough for the clock. The first call of a process
/// says nothing about that, unless it is far longer.
static void warm_up(Runner *runner, Pace pace) {
  for (guint copy = 0; !runner->samples->len && copy < runner->copies->len; copy++) {
    Pause pause = {0};
    if (!sample(runner, copy, sched_getcpu(), &pause) || pause.seconds > 4 * pace.sample_seconds)
      continue;
    while (sample(runner, copy, sched_getcpu(), &pause) && pause.seconds < pace.sample_seconds &&
           runner->calls < MOST_CALLS)
      runner->calls *= 2;
  }
}

static int by_value(gconstpointer a, gconstpointer b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/// The more samples a program has had, the closer its best must be to the leader's median.
static void drop_losers(const GPtrArray *runners) {
  double best = INFINITY;
  EACH (const Runner, runner, runners)
    best = MIN(best, runner_median(runner));
  EACH (Runner, runner, runners)
    if (runner->samples->len)
      runner->is_dropped |=
          sample_at(runner, 0) > best * (1.1 + 2.0 / pow(runner->samples->len, 2));
}

static bool take_samples(Engine *engine, const GPtrArray *runners, Pace pace, GError **error) {
  g_auto(QuietScope) quiet = engine_begin_quiet(engine, "timing,", 0);
  EACH (Runner, runner, runners)
    warm_up(runner, pace);
  double deadline = clock_seconds() + SECONDS_EACH * runners->len, memory = 0;
  for (int round = 0; round < FEWEST_ROUNDS ||
                      (round < pace.rounds && clock_seconds() < deadline && memory < MEMORY_EACH);
       round++) {
    engine_report_progress(engine, "round %d", round + 1);
    int core = sched_getcpu(); // Cores differ in speed, and each job would keep to its own.
    for (guint turn = 0; turn < runners->len; turn++) {
      Runner *runner = runners->pdata[(turn + round) % runners->len];
      Pause pause = {0};
      if (!sample(runner, round, core, &pause))
        continue;
      g_array_append_val(runner->samples, (double){pause.seconds / runner->calls});
      g_array_sort(runner->samples, by_value);
      memory = MAX(memory, (double)pause.memory * runner->copies->len);
    }
    if (!interrupt_check(error))
      return false;
    if (pace.drops)
      drop_losers(runners);
  }
  return true;
}

bool runners_race(Engine *engine, const GPtrArray *runners, GError **error) {
  return take_samples(engine, runners, BRISK, error);
}

static bool none_failed(const GPtrArray *runners, GError **error) {
  EACH (Runner, runner, runners)
    if (runner->failure)
      return fail_with(error, &runner->failure);
  return true;
}

bool bench_run(Engine *engine, const PreparedCall *programs, guint count, Timing *timings,
               GError **error) {
  g_autoptr(GPtrArray) runners = g_ptr_array_new_with_free_func((GDestroyNotify)runner_free);
  for (guint i = 0; i < count; i++)
    g_ptr_array_add(runners, runner_new(&programs[i]));
  double deadline = clock_seconds() + SECONDS_EACH * count;
  for (int copy = 0; !copy || (copy < MOST_COPIES && count > 1 && clock_seconds() < deadline);
       copy++)
    if (!runners_compile(engine, runners, error) || !none_failed(runners, error))
      return false;
  if (!take_samples(engine, runners, THOROUGH, error) || !none_failed(runners, error))
    return false;
  for (guint i = 0; i < count; i++)
    timings[i] = runner_timing(runners->pdata[i]);
  return true;
}
