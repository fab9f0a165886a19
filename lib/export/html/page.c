// The session as one page that needs no other file.
#include "lib/export/html/page.h"

#include "lib/export/export.h"
#include "lib/protocol/diagnostics.h"
#include "lib/session/provider.h"
#include "lib/support/json.h"

static const char style[] = {
#include "lib/export/html/page.css.inc"
    0};
static const char script[] = {
#include "lib/export/html/lineage.js.inc"
#include "lib/export/html/reader.js.inc"
// This one uses those.
#include "lib/export/html/page.js.inc"
    0};

/// The page's policy lets it load nothing, and run no script but its own.
static void append_head(GString *out, const char *title) {
  guint8 digest[32];
  gsize size = sizeof digest;
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, (const guchar *)script, -1);
  g_checksum_get_digest(checksum, digest, &size);
  g_autofree char *hash = g_base64_encode(digest, size);
  g_string_append_printf(out,
                         "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
                         "<meta name=viewport content='width=device-width'>\n"
                         "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; "
                         "style-src 'unsafe-inline'; script-src 'sha256-%s'\">\n"
                         "<style>\n%s</style>\n<title>",
                         hash, style);
  html_append_text(out, span_of(title));
  g_string_append(out, "</title>\n");
}

static void append_diagnostic(GString *text, const json_t *record) {
  if (json_get_string(record, "file"))
    g_string_append_printf(text, "%s:%d:%d: ", json_get_string(record, "file"),
                           json_get_int(record, "line"), json_get_int(record, "column"));
  g_string_append_printf(text, "%s: %s\n", json_get_string(record, "severity") ?: "note",
                         json_get_string(record, "message") ?: "");
  const json_t *notes = json_object_get(record, "notes");
  for (size_t i = 0; i < json_array_size(notes); i++)
    append_diagnostic(text, json_array_get(notes, i));
}

/// What a step wrote to standard error, if anything.
static void append_log(GString *out, const GString *log) {
  g_autoptr(GString) text = g_string_new(NULL);
  json_t *record = NULL;
  for (Span rest = span_of_string(log), plain;
       rest.length && diagnostics_next(&rest, &plain, &record);) {
    if (record)
      append_diagnostic(text, record);
    else
      text_append(plain, text);
    g_clear_pointer(&record, json_decref);
  }
  if (!text->len)
    return;
  html_append_text(g_string_append(out, "<pre class=log>"), span_of_string(text));
  g_string_append(out, "</pre>\n");
}

static void open_step(const Page *page, int step, bool is_open, const char *class,
                      const char *effect) {
  g_string_append_printf(page->out, "<details id=step-%d%s><summary class='%s'>%d <code>", step,
                         is_open ? " open" : "", class, step);
  html_append_text(page->out, span_of(plan_step(page->session->plan, step)->text));
  g_string_append_printf(page->out,
                         "</code> %s</summary><p class=links>Read <a href='#ir-%d'>its input</a>",
                         effect, MIN(place_step_before(page->session->plan, step), page->known));
  if (step <= page->known)
    g_string_append_printf(
        page->out, ", <a href='#ir-%d'>its result</a> or <a href='#changes-%d'>its changes</a>",
        step, step);
  g_string_append(page->out, ".</p>");
}

static bool append_change(Page *page, int step, GError **error) {
  Place places[2];
  g_auto(Comparison) comparison = {0};
  engine_report_progress(page->session->engine, "step %d of %d", step, page->known);
  if (!place_around(page->session, page->session->plan, step, 0, places, error) ||
      !session_compare(page->session, places, &page->print, false, &comparison, error))
    return false;
  const Diff *diff = comparison.diff;
  int changes = diff->added + diff->removed;
  const GString *log = place_transcript(page->session, places[1]);
  g_autofree char *counts = g_strdup_printf("&minus;%d +%d", diff->removed, diff->added);
  open_step(page, step, (changes && changes <= 60) || log, changes ? "" : "idle",
            changes             ? counts
            : comparison.hidden ? "locations only"
                                : page_effect(page, step));
  append_log(page->out, log);
  g_autofree char *place = g_strdup_printf("%d", step);
  html_append_diff(page, &comparison, place, html_follows(page, step) ? step : 0);
  html_store_step(page, step, diff);
  if (changes && !html_append_rewrites(page, step, error))
    return false;
  g_string_append(page->out, "</details>\n");
  return true;
}

static bool append_changes(Page *page, GError **error) {
  g_string_append(page->out, "<h2 id=changes>What each step changed</h2>\n");
  html_append_lineage_note(page);
  for (int step = 1; step <= page->known; step++)
    if (!append_change(page, step, error))
      return false;
  if (page->known == plan_length(page->session->plan))
    return true;
  open_step(page, page->known + 1, true, "failed", "failed");
  if (!html_append_rewrites(page, page->known + 1, error))
    return false;
  g_string_append(page->out, "</details>\n");
  return true;
}

static void append_failure(const Page *page, const GError *failure, const GString *log) {
  html_append_text(
      g_string_append(page->out, "<h2 id=failure>The failure</h2>\n<pre class=failed>"),
      span_of(failure->message));
  g_string_append(page->out, "</pre>\n");
  append_log(page->out, log);
  g_string_append_printf(
      page->out,
      "<p>See <a href='#ir-%d'>the step's input</a>, and <a href='#step-%d'>how far it got</a>.\n",
      page->known, page->known + 1);
}

/// A large source is mostly weights, which nobody expects in a report.
static void append_rerun(Page *page) {
  Session *session = page->session;
  const Source *source = session->plan->source;
  bool is_command = source_provider(source)->is_command;
  if (!is_command && !source_takes_pipeline(source))
    return;
  g_autoptr(GError) failure = NULL;
  g_autoptr(GBytes) input = is_command || g_bytes_get_size(source->bytes) > SMALL_SOURCE_BYTES
                                ? NULL
                                : export_source_text(session, &failure);
  g_autoptr(GPtrArray) programs =
      is_command || failure ? NULL
                            : export_programs(session, "mlir-opt",
                                              input ? "input.mlir" : source->name, false, &failure);
  g_autofree char *command =
      is_command ? g_strdup_printf("mlirsh --record %.*s", SPAN_ARGS(span_of_bytes(source->bytes)))
      : programs ? g_strjoinv(" |\n", (char **)programs->pdata)
                 : plan_pipeline_text(session->plan);
  html_append_text(
      g_string_append(page->out, "<h2 id=rerun>To run it again</h2>\n<pre id=command>"),
      span_of(command));
  g_string_append(page->out, "</pre>\n<p><button id=copy>Copy the command</button> ");
  if (input) {
    html_store(page, "source", span_of_bytes(input));
    g_string_append(
        page->out,
        "<button id=save>Save input.mlir</button> <a href='#source'>Read input.mlir</a>");
  } else if (!is_command) {
    g_string_append(page->out, "The source file is too large to be in this page.");
  }
  if (failure)
    html_append_text(g_string_append(page->out, "<p class=note>That is only the pipeline: "),
                     span_of(failure->message));
  g_autofree char *versions = export_versions(session);
  html_append_text(g_string_append(page->out, "<p class=note id=versions>Made with "),
                   span_of(versions));
  g_string_append(page->out, ".\n");
}

static const char READER[] =
    "<h2 id=reader>The whole IR</h2>\n<form id=controls><select id=which aria-label=Step></select> "
    "<label><input type=checkbox id=only> Changes</label> "
    "<input type=search id=needle aria-label='Search the IR' placeholder='Search every step (/)'> "
    "<button>Next</button> <button type=button id=back>Previous</button></form>\n"
    "<p id=hits class=note aria-live=polite></p>\n"
    "<div id=window tabindex=0><div id=length><div id=lines></div></div></div>\n";

typedef struct {
  EngineObserver outer;
  GString *log;
} Listener;

static void keep_log(Span lines, const Source *source, void *data) {
  enum { LONGEST_LOG = 1 << 20 };
  Listener *listener = data;
  if (listener->log->len < LONGEST_LOG)
    text_append(lines, listener->log);
  listener->outer.log(lines, source, listener->outer.data);
}

static void pass_progress(const char *text, void *data) {
  const Listener *listener = data;
  listener->outer.progress(text, listener->outer.data);
}

/// `log` gets what the step that fails has written.
static bool reach_end(Session *session, GString *log, GError **error) {
  Listener listener = {.log = log};
  listener.outer =
      engine_swap_observer(session->engine, (EngineObserver){keep_log, pass_progress, &listener});
  int known = engine_known(session->engine, session->plan);
  bool ok = engine_reach(session->engine, session->plan, plan_length(session->plan), error);
  engine_swap_observer(session->engine, listener.outer);
  while (++known <= engine_known(session->engine, session->plan)) {
    const GString *earlier = place_transcript(session, (Place){session->plan, known});
    if (earlier && g_str_has_prefix(log->str, earlier->str))
      g_string_erase(log, 0, (gssize)earlier->len);
  }
  return ok;
}

/// Those of the steps up to the first that has no IR.
static GPtrArray *take_censuses(Session *session, GString *log, GError **failure, GError **error) {
  const Plan *plan = session->plan;
  int last = plan_length(plan);
  if (!source_takes_pipeline(plan->source))
    for (last = 0; last < plan_length(plan) && place_has_module((Place){plan, last + 1});)
      last++;
  else if (!reach_end(session, log, failure) && !failure_is_from_pass(*failure))
    fail_with(error, failure);
  else
    last = engine_known(session->engine, plan);
  if (*error)
    return NULL;
  g_autoptr(GPtrArray) censuses = g_ptr_array_new_with_free_func(record_free);
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "counting ops:", 0);
  for (int step = 0; step <= last; step++) {
    engine_report_progress(session->engine, "step %d of %d", step, last);
    Place place = {plan, step};
    Census *census = place_is_idle(session, place)
                         ? record_copy(Census_type(), censuses->pdata[step - 1])
                         : place_census(session, place, error);
    if (!census)
      return NULL;
    g_ptr_array_add(censuses, census);
  }
  return g_steal_pointer(&censuses);
}

static bool append_body(Page *page, const GError *failure, const GString *log, GError **error) {
  GString *out = page->out;
  g_autoptr(GBytes) first =
      place_print(page->session, (Place){page->session->plan, 0}, &page->print, error);
  if (!first)
    return false;
  html_store(page, "0", span_of_bytes(first));
  html_append_text(g_string_append(out, "<h1>"), span_of(page->session->plan->source->name));
  g_string_append(out, "</h1>\n<nav><a href='#steps'>Steps</a> <a href='#reader'>Read and search "
                       "the IR</a> <a href='#changes'>Changes</a></nav>\n");
  if (failure)
    append_failure(page, failure, log);
  html_append_overview(page);
  append_rerun(page);
  g_string_append(out, READER);
  if (!append_changes(page, error))
    return false;
  g_autofree char *data = json_dumps(page->lineage, JSON_COMPACT);
  html_append_text(g_string_append(out, "<div id=lineage hidden>"), span_of(data));
  g_string_append_printf(out,
                         "</div>\n<aside id=trail hidden><button>Clear</button></aside>\n<div "
                         "id=stored hidden>%s</div>\n<script>%s</script>\n</html>\n",
                         page->stored->str, script);
  return true;
}

bool export_html(Session *session, GString *out, GError **error) {
  const Plan *plan = session->plan;
  g_autoptr(GError) failure = NULL;
  g_autoptr(GString) log = g_string_new(NULL);
  g_autoptr(GPtrArray) censuses = take_censuses(session, log, &failure, error);
  if (!censuses)
    return false;
  g_autoptr(GArray) rows = place_list(session);
  g_autoptr(GString) stored = g_string_new(NULL);
  Page page = {session,
               out,
               stored,
               {session_style(session, true, true)},
               rows,
               censuses,
               (int)censuses->len - 1};
  g_auto(QuietScope) quiet = engine_begin_quiet(session->engine, "writing the page:", 0);
  g_autoptr(json_t) lineage = page.lineage = html_lineage(&page, error);
  append_head(out, plan->source->name);
  return lineage && append_body(&page, failure, log, error);
}
