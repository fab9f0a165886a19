// The combinations that a sweep tries.
#include <math.h>

#include "lib/pipeline/resolve.h"
#include "lib/sweep/sweep.h"

enum { VARIANT_LIMIT = 1024 };

static void variant_free(Variant *variant) {
  g_free(variant->label);
  plan_unref(variant->plan);
  g_free(variant->reason);
  prepared_call_clear(&variant->program);
  g_free(variant);
}

static void add_variant(GPtrArray *variants, char *label, Plan *plan) {
  Variant *variant = g_new(Variant, 1);
  *variant = (Variant){label, plan, VARIANT_UNTRIED, .score = INFINITY};
  g_ptr_array_add(variants, variant);
}

/// Splits at the commas outside braces. Null if a value is empty or would not stay one value.
static GPtrArray *split_values(const char *text) {
  g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
  for (const char *at = text;; text = ++at) {
    int depth = 0;
    for (; *at && depth >= 0 && (depth || !strchr(", \t", *at)); at++)
      depth += (*at == '{') - (*at == '}');
    if (depth || at == text || (*at && *at != ','))
      return NULL;
    g_ptr_array_add(values, g_strndup(text, at - text));
    if (!*at)
      return g_steal_pointer(&values);
  }
}

static GPtrArray *multiply(const GPtrArray *variants, int number, const char *name,
                           const GPtrArray *values, GError **error) {
  g_autoptr(GPtrArray) product = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
  EACH (const Variant, variant, variants)
    EACH (const char, value, values) {
      g_autoptr(Step) step = step_with_option(plan_step(variant->plan, number), name, value);
      if (!resolve_options(step, error))
        return NULL;
      g_autoptr(GPtrArray) steps = steps_of(step);
      add_variant(product, g_strchug(g_strdup_printf("%s %s=%s", variant->label, name, value)),
                  plan_splice(variant->plan, number, 1, steps));
    }
  return g_steal_pointer(&product);
}

GPtrArray *sweep_variants(const Plan *plan, int step, const char *const *choices, GError **error) {
  g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func((GDestroyNotify)variant_free);
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  add_variant(variants, g_strdup(""), plan_ref(plan));
  EACH_STRING (choice, choices) {
    size_t length = strcspn(choice, "= \t");
    g_autofree char *name = g_strndup(choice, length);
    g_autoptr(GPtrArray) values =
        length && choice[length] == '=' ? split_values(choice + length + 1) : NULL;
    g_autoptr(GPtrArray) fewer = g_steal_pointer(&variants);
    if (!values)
      fail(error, FAILURE_USAGE, "'%s' is not like NAME=A,B or NAME={A,B},{C,D}", choice);
    else if (!g_hash_table_add(names, g_strdup(name)))
      fail(error, FAILURE_USAGE, "option '%s' is given twice", name);
    else if (values->len > VARIANT_LIMIT / fewer->len)
      fail(error, FAILURE_USAGE, "sweep tries at most %d combinations", VARIANT_LIMIT);
    else
      variants = multiply(fewer, step, name, values, error);
    if (!variants)
      return NULL;
  }
  return g_steal_pointer(&variants);
}
