#include "lib/worker/check/inputs.h"

#include "lib/worker/check/numbers.h"
#include "lib/worker/values/literal.h"

enum {
  USUAL_SIZE = 4,
  LARGEST_TILE = 64,
  LARGEST_RARE = 1 << 12,
  LARGEST_SIZE = 1 << 16,
  MOST_CELLS = 1 << 20
};

/// A dynamic size that the user has not given.
typedef struct {
  int argument;
  int dimension;
} OpenSize;

struct InputSearch {
  Frame *frame;
  const Hints *hints;
  guint seed;
  GRand *random;
  GivenValue *given; // For each argument.
  LIST_OF(OpenSize) open;
  IntList likely_sizes; // In the order in which they are first tried.
  IntList rare_sizes;   // Just past the larger constants of later steps.
  LIST_OF(CellsList) accepted;
  int attempts, exact_attempts;
  bool is_stretched; // The last input has a rare size.
};

static int64_t *size_at(const InputSearch *search, const OpenSize *open) {
  return &value_sizes(&search->frame->values[open->argument])[open->dimension];
}

static void add_likely_size(InputSearch *search, int64_t size) {
  EACH_ITEM (known, search->likely_sizes)
    if (*known == size)
      return;
  if (size >= 0 && size <= LARGEST_SIZE)
    LIST_APPEND(search->likely_sizes, (int)size);
}

/// An open size counts as 1.
static double least_cell_count(const Value *value) {
  double count = 1;
  for (int i = 0; i < value->rank; i++)
    count *= (double)(value_sizes(value)[i] < 0 ? 1 : value_sizes(value)[i]);
  return count;
}

static bool read_literals(InputSearch *search, const char *const *literals,
                          const Settings *settings, GError **error) {
  for (int i = 0; i < search->frame->input_count; i++) {
    Value *value = &search->frame->values[i];
    const char *text = texts_at(literals, i);
    GivenValue *given = &search->given[i];
    *given = (GivenValue){.alias = -1};
    if (text && !literal_read(value, text, given, error))
      return false;
    if (given->alias >= i ||
        (given->alias >= 0 && !value_can_alias(value, &search->frame->values[given->alias])))
      return fail(error, FAILURE_USAGE, "%s is not an earlier argument of the same type", text);
    for (int dimension = 0; given->alias < 0 && dimension < value->rank; dimension++) {
      if (!value_size_is_open(value, dimension))
        continue;
      if (text && value_sizes(value)[dimension] >= 0)
        add_likely_size(search, value_sizes(value)[dimension]);
      else
        LIST_APPEND(search->open, (OpenSize){i, dimension});
    }
  }
  for (int i = 0; i < search->frame->input_count; i++)
    if (least_cell_count(&search->frame->values[i]) >
        (double)settings_job_memory(settings) / sizeof(uint64_t))
      return fail(error, FAILURE_MEMORY,
                  "argument %d is too large for the memory of a job (set job-memory)", i + 1);
  EACH_ITEM (open, search->open)
    if (search->given[open->argument].cells && search->likely_sizes.count > 1)
      return fail(error, FAILURE_USAGE,
                  "the literals show different dynamic sizes, so argument %d needs its own, as in "
                  "dense<1> : tensor<2x3xi32>",
                  open->argument + 1);
  return true;
}

InputSearch *input_search_new(Frame *frame, const Hints *hints, const char *const *literals,
                              const Settings *settings, GError **error) {
  guint seed = settings->seed;
  InputSearch *search = g_new(InputSearch, 1);
  *search = (InputSearch){frame, hints, seed, g_rand_new_with_seed(seed),
                          g_new0(GivenValue, frame->input_count + 1)};
  if (!read_literals(search, literals, settings, error))
    return NULL;
  add_likely_size(search, USUAL_SIZE);
  // A step's thresholds would spend the whole budget on a few large inputs.
  size_t count = hints->integers.length / sizeof(int64_t), own = count - hints->later_integers;
  for (int step = 0; step < 2; step++)
    for (size_t i = 0; i < count; i++) {
      int64_t constant = ((const int64_t *)hints->integers.data)[i];
      if (constant > 0 && constant <= (i < own ? LARGEST_SIZE : LARGEST_TILE))
        add_likely_size(search, constant + step);
      else if (step && constant > 0 && constant <= LARGEST_RARE)
        LIST_APPEND(search->rare_sizes, (int)constant + 1);
    }
  static const int past_usual_factors[] = {2, 1, 3, 8, 9, 16, 17, 33, 67};
  for (size_t i = 0; i < G_N_ELEMENTS(past_usual_factors); i++)
    add_likely_size(search, past_usual_factors[i]);
  return search;
}

bool input_search_is_fixed(const InputSearch *search) {
  for (int i = 0; i < search->frame->input_count; i++)
    if (!search->given[i].cells && search->given[i].alias < 0)
      return false;
  return !search->open.count;
}

void input_search_accept(InputSearch *search, CellsList input) {
  if (search->is_stretched && search->accepted.count) // Its like would be dear.
    return;
  LIST_APPEND(search->accepted, input);
}

static bool one_in(const InputSearch *search, int count) {
  return !RANDOM_BELOW(search->random, count);
}

/// Mostly a small one, since those are cheap. An empty one is tried only once another has fitted.
static int any_size(const InputSearch *search) {
  if (one_in(search, 4))
    return search->likely_sizes.at[RANDOM_BELOW(search->random, search->likely_sizes.count)];
  return g_rand_int_range(search->random,
                          !search->accepted.count || search->hints->has_narrow_domain,
                          one_in(search, 3) ? 12 : 5);
}

/// One dimension gets a large size, and so does at most one equal to it in each other argument.
static void stretch(InputSearch *search) {
  const OpenSize *chosen = &search->open.at[RANDOM_BELOW(search->random, search->open.count)];
  int64_t old = *size_at(search, chosen),
          new = search->rare_sizes.at[RANDOM_BELOW(search->random, search->rare_sizes.count)];
  int done = -1;
  search->is_stretched = true;
  EACH_ITEM (open, search->open)
    if (open == chosen || (open->argument != chosen->argument && open->argument != done &&
                           *size_at(search, open) == old && !one_in(search, 3))) {
      *size_at(search, open) = new;
      done = open->argument;
    }
}

/// Sizes that are equal often have to be, so they mostly change together.
static void vary_sizes(InputSearch *search, CellsList model) {
  EACH_ITEM (open, search->open)
    *size_at(search, open) = model.at[open->argument].sizes.at[open->dimension];
  if (search->rare_sizes.count && one_in(search, 64)) {
    stretch(search);
    return;
  }
  if (one_in(search, 2))
    return;
  int64_t old =
              *size_at(search, &search->open.at[RANDOM_BELOW(search->random, search->open.count)]),
          new = any_size(search);
  bool all = one_in(search, 2);
  EACH_ITEM (open, search->open)
    if (*size_at(search, open) == old && (all || one_in(search, 2)))
      *size_at(search, open) = new;
}

static void choose_sizes(InputSearch *search, const CellsList *model) {
  if (!search->open.count)
    return;
  if (model) {
    vary_sizes(search, *model);
    return;
  }
  // Every other attempt gives all the same size, going through the likely ones.
  int size = search->likely_sizes.at[search->attempts / 2 % search->likely_sizes.count];
  EACH_ITEM (open, search->open)
    size = (int)MIN(size, value_room(&search->frame->values[open->argument], open->dimension));
  bool by_argument = one_in(search, 2);
  EACH_ITEM (open, search->open) {
    bool starts_argument = open == search->open.at || open[-1].argument != open->argument;
    if (search->attempts % 2 && (starts_argument || !by_argument))
      size = any_size(search);
    *size_at(search, open) = size;
  }
}

static void limit_sizes(const InputSearch *search) {
  EACH_ITEM (open, search->open)
    *size_at(search, open) =
        MIN(*size_at(search, open),
            value_room(&search->frame->values[open->argument], open->dimension));
  EACH_ITEM (open, search->open) {
    if (search->attempts && least_cell_count(&search->frame->values[open->argument]) > MOST_CELLS)
      *size_at(search, open) = MIN(*size_at(search, open), USUAL_SIZE);
  }
}

static NumberStyle any_style(const InputSearch *search) {
  static const NumberStyle styles[] = {NUMBERS_SIGNED,   NUMBERS_POSITIVE, NUMBERS_POSITIVE,
                                       NUMBERS_TINY,     NUMBERS_TINY,     NUMBERS_CONSTANT,
                                       NUMBERS_CONSTANT, NUMBERS_EDGE,     NUMBERS_EDGE,
                                       NUMBERS_ANY,      NUMBERS_ANY,      NUMBERS_EXACT};
  return RANDOM_ITEM(search->random, styles);
}

/// A slow function gets only the first few inputs, so those are the ones most likely to tell.
static NumberStyle style_of_attempt(InputSearch *search) {
  static const NumberStyle first[] = {NUMBERS_SIGNED, NUMBERS_POSITIVE, NUMBERS_ANY, NUMBERS_EDGE,
                                      NUMBERS_ZERO};
  if (!search->accepted.count)
    return search->attempts < 8 * search->likely_sizes.count || one_in(search, 2) ? NUMBERS_PLAIN
           : one_in(search, 4) ? NUMBERS_ZERO
                               : any_style(search);
  if (search->accepted.count == 1 && hints_are_loose(search->hints) && search->exact_attempts++ < 8)
    return NUMBERS_EXACT;
  bool is_early = search->attempts > 0 && search->attempts <= (int)G_N_ELEMENTS(first);
  return is_early ? first[search->attempts - 1] : any_style(search);
}

static void draw_array(const InputSearch *search, int argument, NumberStyle style, Cells *cells) {
  int64_t count = cells_count(cells);
  const Element *element = &search->frame->values[argument].element;
  if (style == NUMBERS_PLAIN) {
    g_autoptr(GRand) own = g_rand_new_with_seed_array((guint32[]){search->seed, argument}, 2);
    for (int64_t i = 0; i < count; i++)
      cells_set(cells, i, number_draw(element, style, search->hints, own));
    return;
  }
  // One NaN, or one bad divisor, can hide all that a reduction does, so those are often rare.
  bool is_sparse =
      (style == NUMBERS_EDGE || style == NUMBERS_CONSTANT) && count > 1 && one_in(search, 2);
  // Others only show where a whole row has them, as the maximum of -inf does.
  bool is_uniform = style >= NUMBERS_CONSTANT && !is_sparse && count > 1 && one_in(search, 4);
  for (int64_t i = 0; i < count; i++) {
    NumberStyle own =
        is_sparse && !one_in(search, (int)MIN(count, G_MAXINT)) ? NUMBERS_PLAIN : style;
    cells_set(cells, i,
              is_uniform && i ? cells_get(cells, 0)
                              : number_draw(element, own, search->hints, search->random));
  }
}

/// One of an argument's sizes, or the last index that it allows.
static int near_size(const InputSearch *search, const Cells *argument) {
  int size = argument->sizes.at[RANDOM_BELOW(search->random, argument->sizes.count)];
  return size && !one_in(search, 3) ? size - 1 : size;
}

/// A scalar often has to be a size or an index, or equal to another argument to reach a branch.
static void adjust_scalar(const InputSearch *search, CellsList input, const CellsList *model,
                          uint64_t *cell) {
  const Element *element = &search->frame->values[input.count].element;
  if (!search->attempts || (!search->accepted.count && element->is_float))
    return;
  int other = RANDOM_BELOW(search->random, input.count + 1);
  const Cells *earlier = other < input.count ? &input.at[other] : NULL;
  int step = g_rand_int_range(search->random, -1, 2);
  if (model && one_in(search, element->is_index ? 3 : 8))
    *cell = cells_get(&model->at[input.count], 0);
  else if (!element->is_float && element->bits > 1 &&
           one_in(search, element->is_index || !model ? 2 : 8))
    *cell = element_from_int(element, one_in(search, 3) ? RANDOM_BELOW(search->random, 2)
                                      : earlier && earlier->sizes.count ? near_size(search, earlier)
                                                                        : any_size(search));
  else if (earlier && cells_count(earlier) && (cells_get(earlier, 0) || step >= 0) &&
           mlirTypeEqual(search->frame->values[other].element.type, element->type) &&
           one_in(search, 4))
    *cell = element->is_float ? cells_get(earlier, 0)
                              : element_from_int(element, (int64_t)(cells_get(earlier, 0) + step));
}

/// The argument after those in `input`.
static Cells next_argument(const InputSearch *search, CellsList input, const CellsList *model,
                           NumberStyle style) {
  Value *value = &search->frame->values[input.count];
  const GivenValue *given = &search->given[input.count];
  if (value_layout_is_open(value) && !given->cells && !given->sets_layout && given->alias < 0 &&
      !search->hints->assumes_layout)
    value_spread(value, search->accepted.count && one_in(search, 2)
                            ? 1 + RANDOM_BELOW(search->random, 3)
                            : 0);
  for (int i = 0; given->alias >= 0 && given->alias < input.count && input.at && i < value->rank;
       i++)
    value_sizes(value)[i] = input.at[given->alias].sizes.at[i];
  Cells cells = cells_like(value);
  cells.file = given->file;
  cells.alias = (OptionalInt){given->alias >= 0, given->alias};
  for (int64_t i = 0; given->cells && i < cells_count(&cells); i++)
    cells_set(&cells, i, given->cells[i % given->cell_count]);
  if (given->cells || cells.alias.given)
    return cells;
  if (search->attempts > NUMBER_STYLE_COUNT && model && style != NUMBERS_EXACT && one_in(search, 2))
    style = any_style(search);
  draw_array(search, input.count, style, &cells);
  cells.is_plain = style == NUMBERS_PLAIN;
  if (value->rank < 0 && cells_count(&cells) == 1) {
    uint64_t cell = cells_get(&cells, 0);
    adjust_scalar(search, input, model, &cell);
    cells_set(&cells, 0, cell);
  }
  return cells;
}

CellsList input_search_next(InputSearch *search) {
  const CellsList *model =
      search->accepted.count && !one_in(search, 8)
          ? &search->accepted.at[RANDOM_BELOW(search->random, search->accepted.count)]
          : NULL;
  search->is_stretched = false;
  choose_sizes(search, model);
  limit_sizes(search);
  NumberStyle style = style_of_attempt(search);
  CellsList input = {0};
  while (input.count < search->frame->input_count) {
    Cells cells = next_argument(search, input, model, style);
    LIST_APPEND(input, cells);
  }
  search->attempts++;
  return input;
}
