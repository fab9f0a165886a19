// Setting values: what is taken, and how it is shown again.
#include "lib/pipeline/settings.h"

static void test_values(void) {
  static const struct {
    const char *name, *typed, *shown; // `shown` is null if the value is refused.
  } cases[] = {
      {"timeout", "250ms", "0.25"}, {"timeout", "0", "off"},     {"timeout", "-1", NULL},
      {"timeout", "nan", NULL},     {"memory", "1.5G", "1536M"}, {"memory", "512", "512M"},
      {"memory", "64KiB", "64K"},   {"memory", "1X", NULL},      {"memory", "1e30", NULL},
      {"threads", "auto", "auto"},  {"threads", "1.5", NULL},    {"pager", "false", "off"},
      {"pager", "auto", NULL},      {"color", "on", "always"},   {"tolerance", "1e-6", "1e-06"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    Settings settings = settings_defaults;
    const SettingInfo *info = setting_find(cases[i].name, NULL);
    g_autofree char *shown =
        setting_set(&settings, info, cases[i].typed, NULL) ? setting_get(&settings, info) : NULL;
    g_assert_cmpstr(shown, ==, cases[i].shown);
  }
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/settings/values", test_values);
  return g_test_run();
}
