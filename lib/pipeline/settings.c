#include "lib/pipeline/settings.h"

#include <math.h>

#include "lib/support/error.h"
#include "lib/support/machine.h"
#include "lib/support/text.h"

const Settings settings_defaults = {
    .tolerance = 1e-4,
    .memory = SETTING_AUTO,
    .job_memory = SETTING_AUTO,
    .threads = SETTING_AUTO,
    .elide = SETTING_AUTO,
    .elide_resources = SETTING_AUTO,
    .color = SETTING_AUTO,
    .seed = 1,
    .verifier = true,
    .validate = true,
    .pager = true,
};

#define AT(field) offsetof(Settings, field)

const SettingInfo setting_table[] = {
    {"timeout", SETTING_SECONDS, AT(timeout),
     "Seconds that one step, or one execution of the IR, may take", NULL},
    {"memory", SETTING_BYTES, AT(memory),
     "Memory for the saved results of steps; auto is three times the largest of them", NULL},
    {"job-memory", SETTING_BYTES, AT(job_memory), "Memory for one job; auto is half the machine's",
     NULL},
    {"threads", SETTING_COUNT, AT(threads),
     "Threads for passes, and jobs for searches; auto is one a core", NULL},
    {"timing", SETTING_SWITCH, AT(timing), "Show the time of each pass after run", NULL},
    {"verifier", SETTING_SWITCH, AT(verifier), "Verify the IR after each pass", "verify-each"},
    {"validate", SETTING_SWITCH, AT(validate),
     "Refuse a bad module, step or definition at once; off leaves that to run", NULL},
    {"allow-unregistered-dialect", SETTING_SWITCH, AT(allow_unregistered),
     "Accept ops of unknown dialects", "allow-unregistered-dialect"},
    {"generic", SETTING_SWITCH, AT(generic), "Print ops in generic form", "mlir-print-op-generic"},
    {"debug-info", SETTING_SWITCH, AT(debug_info), "Print locations", "mlir-print-debuginfo"},
    {"local-scope", SETTING_SWITCH, AT(local_scope), "Print attributes in place, with no aliases",
     "mlir-print-local-scope"},
    {"location-names", SETTING_SWITCH, AT(location_names),
     "Name values after their named locations", "mlir-use-nameloc-as-prefix"},
    {"value-users", SETTING_SWITCH, AT(value_users), "Print the users of each value in a comment",
     "mlir-print-value-users"},
    {"unique-ids", SETTING_SWITCH, AT(unique_ids), "Number values across all regions",
     "mlir-print-unique-ssa-ids"},
    {"elide", SETTING_COUNT, AT(elide),
     "Hide constants with more elements than this; auto is 64 on a terminal, off elsewhere",
     "mlir-elide-elementsattrs-if-larger"},
    {"elide-resources", SETTING_COUNT, AT(elide_resources),
     "Hide resources whose text is longer than this; auto is `elide`, but at least 256",
     "mlir-elide-resource-strings-if-larger"},
    {"pager", SETTING_SWITCH, AT(pager), "Page output that overflows the screen", NULL},
    {"color", SETTING_WHEN, AT(color), "Colour the output", NULL},
    {"tolerance", SETTING_NUMBER, AT(tolerance),
     "The relative error that check allows a function such as tanh, in f32", NULL},
    {"seed", SETTING_COUNT, AT(seed), "Seed of the random arguments of exec, bench and check",
     NULL},
    {0},
};

const SettingInfo *setting_find(const char *name, GError **error) {
  g_autoptr(GPtrArray) names = g_ptr_array_new();
  for (const SettingInfo *info = setting_table; info->name; info++) {
    if (strcmp(info->name, name) == 0)
      return info;
    g_ptr_array_add(names, (gpointer)info->name);
  }
  g_autofree char *hint = text_did_you_mean(name, names);
  fail(error, FAILURE_USAGE, "unknown setting '%s'%s", name, hint);
  return NULL;
}

static const struct {
  const char *words[4];
  const char *expected;
} kinds[] = {
    [SETTING_SWITCH] = {{"on", "off"}, "on or off"},
    [SETTING_WHEN] = {{"auto", "always", "never"}, "auto, always or never"},
    [SETTING_SECONDS] = {{"off"}, "a number of seconds, or off"},
    [SETTING_NUMBER] = {{NULL}, "a number that is not negative"},
    [SETTING_BYTES] = {{"auto"}, "a size such as 512M or 4G, or auto"},
    [SETTING_COUNT] = {{"auto", "off"}, "a whole number, auto or off"},
};

const char *const *setting_words(const SettingInfo *info) {
  return kinds[info->kind].words;
}

/// What a unit multiplies by; 0 if this kind of setting has no such unit.
static double unit_scale(SettingKind kind, const char *unit, double number) {
  g_autofree char *lower = g_strstrip(g_ascii_strdown(unit, -1));
  if (kind == SETTING_SECONDS)
    return !*lower || strcmp(lower, "s") == 0 ? 1 : strcmp(lower, "ms") == 0 ? 1e-3 : 0;
  if (kind != SETTING_BYTES)
    return !*lower;
  if (!*lower) // Nobody means a few hundred bytes.
    return number < 65536 ? 1 << 20 : 1;
  static const char prefixes[] = "bkmgt";
  const char *prefix = strchr(prefixes, *lower);
  return prefix && g_strv_contains(STRINGS("", "b", "ib"), lower + 1)
             ? ldexp(1, 10 * (int)(prefix - prefixes))
             : 0;
}

/// Every value as a number: on is 1, off is 0 and auto is SETTING_AUTO. NAN if it is none.
static double parse_value(SettingKind kind, const char *value) {
  bool is_switch = kind == SETTING_SWITCH || kind == SETTING_WHEN;
  if (strcmp(value, "auto") == 0)
    return g_strv_contains(kinds[kind].words, "auto") ? SETTING_AUTO : NAN;
  if (g_strv_contains(STRINGS("off", "false", "no", "never", "none", "0"), value))
    return 0;
  if (is_switch)
    return g_strv_contains(STRINGS("on", "true", "yes", "always", "1"), value) ? 1 : NAN;
  char *unit = NULL;
  double number = g_ascii_strtod(value, &unit);
  double scale = unit_scale(kind, unit, number);
  number *= scale;
  bool whole = number == floor(number) && number <= G_MAXINT;
  return unit > value && scale > 0 && number >= 0 && number < 1e18 &&
                 (kind != SETTING_COUNT || whole)
             ? number
             : NAN;
}

bool setting_set(Settings *settings, const SettingInfo *info, const char *value, GError **error) {
  double number = parse_value(info->kind, value);
  if (isnan(number))
    return fail(error, FAILURE_USAGE, "%s takes %s, not '%s'", info->name,
                kinds[info->kind].expected, value);
  void *field = (char *)settings + info->offset;
  if (info->kind == SETTING_SWITCH)
    *(bool *)field = number != 0;
  else if (info->kind == SETTING_SECONDS || info->kind == SETTING_NUMBER)
    *(double *)field = number;
  else if (info->kind == SETTING_BYTES)
    *(int64_t *)field = (int64_t)number;
  else
    *(int *)field = (int)number;
  return true;
}

static char *print_bytes(int64_t bytes) {
  if (bytes <= 0)
    return g_strdup(bytes ? "auto" : "0");
  const char *unit = "BKMGT";
  for (; unit[1] && bytes % 1024 == 0; unit++)
    bytes /= 1024;
  return g_strdup_printf("%" G_GINT64_FORMAT "%c", bytes, *unit);
}

char *setting_get(const Settings *settings, const SettingInfo *info) {
  const void *field = (const char *)settings + info->offset;
  switch (info->kind) {
  case SETTING_SWITCH:
    return g_strdup(*(const bool *)field ? "on" : "off");
  case SETTING_WHEN:
    return g_strdup(STRINGS("auto", "never", "always")[*(const int *)field + 1]);
  case SETTING_SECONDS:
  case SETTING_NUMBER:
    return *(const double *)field == 0 && info->kind == SETTING_SECONDS
               ? g_strdup("off")
               : g_strdup_printf("%.15g", *(const double *)field);
  case SETTING_BYTES:
    return print_bytes(*(const int64_t *)field);
  default:
    return *(const int *)field > 0 ? g_strdup_printf("%d", *(const int *)field)
                                   : g_strdup(*(const int *)field ? "auto" : "off");
  }
}

int settings_elide(const Settings *settings, bool on_terminal) {
  return settings->elide != SETTING_AUTO ? settings->elide : on_terminal ? 64 : 0;
}

int settings_elide_resources(const Settings *settings, bool on_terminal) {
  int elements = settings_elide(settings, on_terminal);
  if (settings->elide_resources != SETTING_AUTO)
    return settings->elide_resources;
  return elements ? MAX(elements, 256) : 0;
}

int64_t settings_job_memory(const Settings *settings) {
  if (settings->job_memory == SETTING_AUTO)
    return machine_memory() / 2;
  return settings->job_memory ?: G_MAXINT64 / 4;
}

int settings_parallel_jobs(const Settings *settings) {
  return CLAMP(settings->threads == SETTING_AUTO ? machine_cores() : settings->threads, 1, 64);
}
