#include "lib/session/place.h"

#include "lib/diff/elided.h"
#include "lib/irtext/generic.h"
#include "lib/session/provider.h"
#include "lib/session/rewrite_lists.h"

int place_step_before(const Plan *plan, int step) {
  const StepProvider *provider = source_provider(plan->source);
  return provider->step_before ? provider->step_before(plan, step) : step - 1;
}

/// Whether the step has a result of its own for its last rewrite to stand for.
static bool ends_well(Session *session, const Rewrites *rewrites) {
  if (rewrites->failure || rewrites->cycle)
    return false;
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "running the step,", 0);
  g_autoptr(GError) failure = NULL;
  return place_reach(session, (Place){rewrites->plan, rewrites->step}, &failure);
}

bool place_inside(Session *session, const Plan *plan, int step, int k, Place *place,
                  GError **error) {
  *place = (Place){plan, place_step_before(plan, step)};
  if (!k)
    return true;
  const Rewrites *rewrites = session_rewrites(session, plan, step, error);
  if (!rewrites)
    return false;
  int count = (int)rewrites->all->len;
  if (k > count)
    return fail(error, FAILURE_USAGE, "there is no rewrite %d.%d; step %d has %d", step, k, step,
                count);
  *place = (Place){plan, step, NULL, rewrites->all->pdata[k - 1]};
  if (k == count && ends_well(session, rewrites))
    return true;
  place->plan = plan_stopped(plan, step, place->rewrite->stop);
  g_ptr_array_add(session->held_plans, (Plan *)place->plan);
  return true;
}

bool place_around(Session *session, const Plan *plan, int step, int k, Place places[2],
                  GError **error) {
  places[0] = (Place){.plan = plan, .step = place_step_before(plan, step)};
  places[1] = (Place){.plan = plan, .step = step};
  return !k || (place_inside(session, plan, step, k - 1, &places[0], error) &&
                place_inside(session, plan, step, k, &places[1], error));
}

bool place_text_is_inside(const char *text) {
  size_t digits = strspn(text, G_CSET_DIGITS);
  return digits && text[digits] == '.' && text[digits + 1] &&
         !text[digits + 1 + strspn(text + digits + 1, G_CSET_DIGITS)];
}

static bool parse_inside(Session *session, const char *text, Place *place, GError **error) {
  g_auto(GStrv) parts = g_strsplit(text, ".", 2);
  int step = 0, k = 0;
  if (!session->plan->source || !text_to_int(parts[0], 1, plan_length(session->plan), &step))
    return fail(error, FAILURE_USAGE, "there is no step '%.40s' to look inside", parts[0]);
  if (!text_to_int(parts[1], 0, G_MAXINT, &k))
    return fail(error, FAILURE_USAGE, "there is no rewrite '%.40s'", text);
  return place_inside(session, session->plan, step, k, place, error);
}

bool place_parse(Session *session, const char *text, Place *place, GError **error) {
  *place = (Place){session->plan, 0, NULL};
  if (place_text_is_inside(text) && !g_tree_lookup(session->marks, text))
    return parse_inside(session, text, place, error);
  if (!text[strspn(text, G_CSET_DIGITS)])
    return text_to_int(text, 0, plan_length(session->plan), &place->step) ||
           fail(error, FAILURE_USAGE, "there is no step '%.40s'; the steps go from 0 to %d", text,
                plan_length(session->plan));
  const Plan *plan = session_find_mark(session, text, error);
  if (!plan)
    return false;
  *place = (Place){plan, plan_length(plan), text};
  return plan->source || fail(error, FAILURE_USAGE, "the mark '%s' has no module", text);
}

char *place_label(Place place) {
  if (place.mark)
    return g_strconcat("mark ", place.mark, NULL);
  if (place.rewrite)
    return g_strdup_printf("rewrite %d.%d, %s%s%s", place.step, place.rewrite->number,
                           place.rewrite->name, place.rewrite->op ? " on " : "",
                           place.rewrite->op ?: "");
  return place.step
             ? g_strdup_printf("step %d, %s", place.step, plan_step(place.plan, place.step)->text)
             : g_strdup("source");
}

GBytes *place_print(Session *session, Place place, const PrintRequest *request, GError **error) {
  return place_print_into(session, place, request, 0, error);
}

GBytes *place_print_into(Session *session, Place place, const PrintRequest *request, int sink,
                         GError **error) {
  return place_locate(&place, LOCATE_IR, error)
             ? place_provider(place)->print_into(session, place, request, sink, error)
             : NULL;
}

bool place_elide_for_first_try(Place place, PrintStyle *style) {
  if (style->elide_elements.given || !plan_can(place.plan, CAN_TAG))
    return false;
  style->elide_elements = (OptionalInt){.given = true, .value = LONG_CONSTANT};
  style->elide_resources = (OptionalInt){.given = true, .value = 1};
  return true;
}

GBytes *place_print_for_lines(Session *session, Place place, const PrintRequest *request, int first,
                              int last, GError **error) {
  PrintRequest brief = *request;
  if ((request->symbol || last != G_MAXINT) && place_known_census(session, place) &&
      place_elide_for_first_try(place, &brief.style)) {
    g_autoptr(GError) failure = NULL;
    g_autoptr(GBytes) ir = place_print(session, place, &brief, &failure);
    Span text = span_of_bytes(ir);
    if (ir && !span_find(span_lines(text, first, last), ELIDED_WORD) &&
        (request->symbol || span_lines(generic_body(text), last, last).length))
      return g_steal_pointer(&ir);
  }
  return place_print(session, place, request, error);
}

GBytes *place_print_module(Session *session, Place place, const PrintRequest *request,
                           GError **error) {
  return place_locate(&place, LOCATE_IR, error)
             ? place_provider(place)->print_module(session, place, request, error)
             : NULL;
}

bool place_shows_module(Place place) {
  return !place_provider(place)->shows_module || place_provider(place)->shows_module(place);
}

bool place_has_module(Place place) {
  return !place_provider(place)->has_module || place_provider(place)->has_module(place);
}

Plan *place_go_on_from(Session *session, Place place, Span text) {
  return place_provider(place)->go_on_from(session, place, text);
}

bool place_find(Session *session, Place place, const FindRequest *request, Reply *reply,
                GError **error) {
  return place_locate(&place, LOCATE_IR, error) &&
         place_provider(place)->find(session, place, request, reply, error);
}

Census *place_census(Session *session, Place place, GError **error) {
  Census *counts[2] = {NULL, NULL};
  if (place_locate(&place, LOCATE_IR, error))
    place_provider(place)->count_both(session, (Place[]){{0}, place}, counts, error);
  return counts[1];
}

bool place_count_both(Session *session, const Place places[2], Census *counts[2], GError **error) {
  const StepProvider *provider = place_provider(places[1]);
  if (!provider->locate && (!places[0].plan || place_provider(places[0]) == provider))
    return provider->count_both(session, places, counts, error);
  counts[0] = places[0].plan ? place_census(session, places[0], error) : NULL;
  counts[1] = *error ? NULL : place_census(session, places[1], error);
  return counts[1];
}

bool place_count_change(Session *session, Place place, const char *glob, CountChange *change,
                        GError **error) {
  return place_provider(place)->count_change(session, place, glob, change, error);
}

GBytes *place_print_failed(Session *session, const PrintRequest *request, GError **error) {
  return source_provider(session->plan->source)->print_failed(session, request, error);
}

static void clear_row(void *row) {
  g_free(((StepRow *)row)->text);
  g_free(((StepRow *)row)->symbols);
}

GArray *place_list_of(Session *session, const Plan *plan) {
  GArray *rows = g_array_new(false, true, sizeof(StepRow));
  g_array_set_clear_func(rows, clear_row);
  g_array_set_size(rows, plan_length(plan));
  source_provider(plan->source)->list(session, plan, (StepRow *)rows->data);
  return rows;
}

int place_last_computed(Session *session, const Plan *plan) {
  return source_provider(plan->source)->last_computed(session, plan);
}

static const StepResult *known_result(Session *session, Place place) {
  g_autoptr(GError) failure = NULL;
  if ((place.rewrite && !place_locate(&place, LOCATE_IR, &failure)) ||
      place_last_computed(session, place.plan) < place.step)
    return NULL;
  g_autoptr(GPtrArray) results = engine_results(session->engine, place.plan, place.step);
  return results->pdata[place.step];
}

const Census *place_known_census(Session *session, Place place) {
  const StepResult *result = known_result(session, place);
  return result ? result->census : NULL;
}

bool place_is_idle(Session *session, Place place) {
  const Census *census = place_known_census(session, place);
  const StepProvider *provider = place_provider(place);
  return place.step && !place.rewrite &&
         (provider->is_idle ? provider->is_idle(place)
                            : census && !census->changed && !census->relocated);
}

const GString *place_transcript(Session *session, Place place) {
  const StepResult *result = known_result(session, place);
  return result ? result->transcript : NULL;
}

bool place_reach(Session *session, Place place, GError **error) {
  return place_locate(&place, LOCATE_IR, error) &&
         place_provider(place)->reach(session, place, error);
}

void place_warn_if_invalid(Session *session, Place place) {
  const Census *census = place_known_census(session, place);
  if (census && census->is_open && place.rewrite)
    session_warn(session, "the IR at %d.%d is not valid: %s", place.step, place.rewrite->number,
                 census->cause);
  else if (census && census->is_open)
    session_warn(session,
                 "the module at step %d is not valid, unless the nested steps after it mend it: %s",
                 place.step, census->cause);
}
