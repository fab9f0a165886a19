// Halving, with points that cannot be judged.
#include "lib/reduce/halving.h"

typedef struct {
  int first_bad;
  int blind_from, blind_to; ///< These cannot be judged,
  int blind_but_every;      ///< but for the multiples of this.
  int asked;
} Line;

static PointState judge(int point, void *data, GError **error G_GNUC_UNUSED) {
  Line *line = data;
  line->asked++;
  if (point >= line->blind_from && point <= line->blind_to && point % line->blind_but_every)
    return POINT_UNKNOWN;
  return point >= line->first_bad ? POINT_BAD : POINT_GOOD;
}

static void expect(Line line, int good, int bad, int most_asked) {
  Bounds bounds = {0, 10000};
  g_autoptr(GError) error = NULL;
  g_assert_true(halving_narrow(&bounds, judge, &line, &error));
  g_assert_cmpint(bounds.good, ==, good);
  g_assert_cmpint(bounds.bad, ==, bad);
  g_assert_cmpint(line.asked, <=, most_asked);
}

static void finds_every_point(void) {
  for (int point = 1; point <= 10000; point++)
    expect((Line){point, 0, 0, 1}, point - 1, point, 14);
}

static void goes_round_what_cannot_be_judged(void) {
  expect((Line){9000, 2000, 8000, G_MAXINT}, 8999, 9000, 40);
  expect((Line){5002, 5000, 5000, G_MAXINT}, 5001, 5002, 30);
}

static void leaves_a_range_without_evidence(void) {
  expect((Line){5000, 2000, 8000, G_MAXINT}, 1999, 8001, 50);
  expect((Line){5001, 5000, 5000, G_MAXINT}, 4999, 5001, 30);
  expect((Line){77, 1, 9999, G_MAXINT}, 0, 10000, 50);
  expect((Line){78, 1, 9999, 2}, 76, 78, 50);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  g_test_add_func("/halving/every-point", finds_every_point);
  g_test_add_func("/halving/skips", goes_round_what_cannot_be_judged);
  g_test_add_func("/halving/range", leaves_a_range_without_evidence);
  return g_test_run();
}
