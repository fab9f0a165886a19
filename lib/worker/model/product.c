// This file is compiled with -ffp-contract=off.
#include "lib/worker/model/product.h"

enum { ROWS = 6, LANES = 16, COLUMNS = 2 * LANES };
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float))));

typedef enum { BATCH, ROW, COLUMN, TERM, KINDS } Kind;

/// The offset into each operand of every iteration of some loops, in order.
typedef struct {
  int64_t count;
  int64_t *at[PRODUCT_OPERANDS];
} Offsets;

static Kind kind_of(const Product *product, int loop) {
  const int64_t *strides = product->loops[loop].strides;
  return product->loops[loop].is_summed ? TERM
         : !strides[RIGHT]              ? ROW
         : !strides[LEFT]               ? COLUMN
                                        : BATCH;
}

static Offsets offsets_of(const Product *product, Kind kind) {
  Offsets offsets = {1};
  g_assert(product->count >= 0 && product->count <= PRODUCT_LOOPS);
  for (int loop = 0; loop < product->count; loop++)
    offsets.count *= kind_of(product, loop) == kind ? product->loops[loop].extent : 1;
  for (int operand = 0; operand < PRODUCT_OPERANDS; operand++) {
    int64_t *at = offsets.at[operand] = g_new0(int64_t, offsets.count), done = 1;
    for (int loop = product->count - 1; loop >= 0; loop--) {
      if (kind_of(product, loop) != kind)
        continue;
      for (int64_t i = done; i < done * product->loops[loop].extent; i++)
        at[i] = at[i - done] + product->loops[loop].strides[operand];
      done *= product->loops[loop].extent;
    }
  }
  return offsets;
}

#if defined(__x86_64__) && !defined(MLIRSH_SANITIZED)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void add_terms(Lanes *tile, const float *const *rows, const int64_t *offsets,
                      const Lanes *panel, int64_t count) {
  Lanes sums[ROWS][2];
  memcpy(sums, tile, sizeof sums);
  for (int64_t term = 0; term < count; term++) {
#pragma GCC unroll 6
    for (int row = 0; row < ROWS; row++) {
      sums[row][0] += rows[row][offsets[term]] * panel[2 * term];
      sums[row][1] += rows[row][offsets[term]] * panel[2 * term + 1];
    }
  }
  memcpy(tile, sums, sizeof sums);
}

/// The operand `by_row` is read where it lies, and `by_column` is copied into a panel.
typedef struct {
  int by_row, by_column;
  Offsets rows, columns, terms;
  float *panel;
} Layout;

static void run_columns(const Layout *layout, float *const *data, int64_t first) {
  int width = (int)MIN(COLUMNS, layout->columns.count - first);
  const int64_t *read = layout->columns.at[layout->by_column] + first,
                *written = layout->columns.at[SUM] + first;
  for (int64_t term = 0; term < layout->terms.count; term++) {
    const float *from = data[layout->by_column] + layout->terms.at[layout->by_column][term];
    for (int column = 0; column < width; column++)
      layout->panel[term * COLUMNS + column] = from[read[column]];
  }
  for (int64_t top = 0; top < layout->rows.count; top += ROWS) {
    int height = (int)MIN(ROWS, layout->rows.count - top);
    _Alignas(Lanes) float tile[ROWS][COLUMNS] = {0};
    const float *rows[ROWS];
    for (int row = 0; row < ROWS; row++)
      rows[row] =
          data[layout->by_row] + layout->rows.at[layout->by_row][top + MIN(row, height - 1)];
    for (int row = 0; row < height; row++)
      for (int column = 0; column < width; column++)
        tile[row][column] = data[SUM][layout->rows.at[SUM][top + row] + written[column]];
    add_terms((Lanes *)tile, rows, layout->terms.at[layout->by_row], (const Lanes *)layout->panel,
              layout->terms.count);
    for (int row = 0; row < height; row++)
      for (int column = 0; column < width; column++)
        data[SUM][layout->rows.at[SUM][top + row] + written[column]] = tile[row][column];
  }
}

static void run_plainly(const Product *product, int loop, const float *left, const float *right,
                        float *sum) {
  if (loop == product->count) {
    *sum += *left * *right;
    return;
  }
  const int64_t *strides = product->loops[loop].strides;
  for (int64_t i = 0; i < product->loops[loop].extent; i++)
    run_plainly(product, loop + 1, left + i * strides[LEFT], right + i * strides[RIGHT],
                sum + i * strides[SUM]);
}

/// Whether one sum may be a factor of another, or lie where another does.
static bool sums_overlap(const Product *product) {
  const float *low[PRODUCT_OPERANDS], *high[PRODUCT_OPERANDS];
  int64_t sums = 1;
  for (int operand = 0; operand < PRODUCT_OPERANDS; operand++) {
    low[operand] = high[operand] = product->data[operand];
    for (int loop = 0; loop < product->count; loop++) {
      int64_t reach = (product->loops[loop].extent - 1) * product->loops[loop].strides[operand];
      (reach < 0 ? low : high)[operand] += reach;
      sums *= operand == SUM && !product->loops[loop].is_summed ? product->loops[loop].extent : 1;
    }
  }
  return high[SUM] - low[SUM] + 1 < sums || (low[SUM] <= high[LEFT] && low[LEFT] <= high[SUM]) ||
         (low[SUM] <= high[RIGHT] && low[RIGHT] <= high[SUM]);
}

void product_run(const Product *product) {
  for (int loop = 0; loop < product->count; loop++)
    if (product->loops[loop].extent <= 0)
      return;
  if (sums_overlap(product)) {
    run_plainly(product, 0, product->data[LEFT], product->data[RIGHT], product->data[SUM]);
    return;
  }
  Offsets all[KINDS];
  for (Kind kind = 0; kind < KINDS; kind++)
    all[kind] = offsets_of(product, kind);
  bool swaps = all[COLUMN].count < MIN(LANES, all[ROW].count);
  Layout layout = {.by_row = swaps ? RIGHT : LEFT,
                   .by_column = swaps ? LEFT : RIGHT,
                   .rows = all[swaps ? COLUMN : ROW],
                   .columns = all[swaps ? ROW : COLUMN],
                   .terms = all[TERM],
                   .panel = g_aligned_alloc0(all[TERM].count, 2 * sizeof(Lanes), sizeof(Lanes))};
  for (int64_t batch = 0; batch < all[BATCH].count; batch++) {
    float *data[PRODUCT_OPERANDS];
    for (int operand = 0; operand < PRODUCT_OPERANDS; operand++)
      data[operand] = product->data[operand] + all[BATCH].at[operand][batch];
    for (int64_t first = 0; first < layout.columns.count; first += COLUMNS)
      run_columns(&layout, data, first);
  }
  g_aligned_free(layout.panel);
  for (Kind kind = 0; kind < KINDS; kind++)
    for (int operand = 0; operand < PRODUCT_OPERANDS; operand++)
      g_free(all[kind].at[operand]);
}
