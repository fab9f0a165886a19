#include "lib/reduce/halving.h"

/// After so many points that cannot be judged, it no longer looks between two of them.
enum { SKIP_LIMIT = 16 };

/// The middle of the widest run of untried points, or -1. `skipped` is in order.
static int next_point(Bounds bounds, const GArray *skipped) {
  int point = -1, widest = 1, low = bounds.good;
  for (guint i = 0; i <= skipped->len && low < bounds.bad; i++) {
    int high = i < skipped->len ? MIN(g_array_index(skipped, int, i), bounds.bad) : bounds.bad;
    bool is_allowed = skipped->len < SKIP_LIMIT || low == bounds.good || high == bounds.bad;
    if (is_allowed && high - low > widest) {
      widest = high - low;
      point = low + widest / 2;
    }
    low = MAX(low, high);
  }
  return point;
}

static int compare_points(gconstpointer a, gconstpointer b) {
  return *(const int *)a - *(const int *)b;
}

bool halving_narrow(Bounds *bounds, PointJudge judge, void *data, GError **error) {
  g_autoptr(GArray) skipped = g_array_new(false, false, sizeof(int));
  for (int point = 0; (point = next_point(*bounds, skipped)) >= 0;) {
    PointState state = judge(point, data, error);
    if (*error)
      return false;
    if (state == POINT_GOOD) {
      bounds->good = point;
    } else if (state == POINT_BAD) {
      bounds->bad = point;
    } else {
      g_array_append_val(skipped, point);
      g_array_sort(skipped, compare_points);
    }
  }
  return true;
}
