#include "lib/session/session.h"

#include "lib/attach/attachment.h"
#include "lib/pipeline/catalog.h"
#include "lib/pipeline/definitions.h"
#include "lib/pipeline/host.h"
#include "lib/pipeline/tool_help.h"
#include "lib/session/files.h"
#include "lib/support/copies.h"
#include "lib/support/json.h"
#include "lib/support/program.h"

static int compare_names(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
  return strcmp(a, b);
}

void session_init(Session *session, EngineObserver observer) {
  g_autoptr(GPtrArray) none = definitions_new();
  catalog_use_definitions(none);
  *session = (Session){
      .files = session_files_new(),
      .settings = settings_defaults,
      .plan = plan_new(NULL, MODULE_OP, NULL),
      .marks = g_tree_new_full(compare_names, NULL, g_free, (GDestroyNotify)plan_unref),
      .user_settings = json_object(),
      .debug_frames = json_array(),
      .held_plans = g_ptr_array_new_with_free_func((GDestroyNotify)plan_unref),
      .warnings = g_ptr_array_new_with_free_func(g_free),
  };
  session->engine = engine_new(&session->settings, observer);
}

/// A recorded program's passes take the place of the host's. `source` may be null.
static void use_passes_of(Session *session, const Source *source) {
  GBytes *passes = source && source->program ? source->program->passes : NULL;
  if (passes == session->program_passes)
    return;
  catalog_end_scope(&session->program_scope);
  session->program_passes = passes;
  session->program_scope =
      passes ? catalog_begin_scope(source->backend->registry) : (CatalogScope){0};
  if (passes)
    catalog_adopt(span_of_bytes(passes));
}

void session_clear(Session *session) {
  use_passes_of(session, NULL);
  engine_free(session->engine);
  plan_unref(session->plan);
  session_forget_history(session);
  g_hash_table_unref(session->files);
  g_tree_unref(session->marks);
  json_decref(session->source_settings);
  json_decref(session->user_settings);
  json_decref(session->debug_frames);
  json_decref(session->ir_printing);
  g_clear_pointer(&session->failed_plan, plan_unref);
  g_clear_pointer(&session->failed_from, plan_unref);
  record_free(session->last_check);
  g_clear_error(&session->failure);
  g_free(session->host_stamp);
  g_clear_pointer(&session->rejected_base, plan_unref);
  g_clear_pointer(&session->rejected_text, g_bytes_unref);
  g_ptr_array_unref(session->held_plans);
  g_clear_pointer(&session->rewrites, g_ptr_array_unref);
  g_ptr_array_unref(session->warnings);
}

Settings session_settings_for(const Session *session, const Source *source) {
  Settings settings = session->settings;
  json_t *wanted = source ? source->settings : NULL;
  for (const SettingInfo *info = setting_table; wanted != session->source_settings && info->name;
       info++) {
    g_autofree char *present = setting_get(&settings, info);
    bool is_lent = g_strcmp0(present, json_get_string(session->source_settings, info->name)) == 0;
    const char *own = is_lent ? json_get_string(session->user_settings, info->name) : present;
    if (info->flag)
      setting_set(&settings, info, json_get_string(wanted, info->name) ?: own, NULL);
  }
  return settings;
}

void session_use_settings_of(Session *session, const Source *source) {
  json_t *wanted = source ? source->settings : NULL;
  if (wanted == session->source_settings)
    return;
  Settings own = session_settings_for(session, NULL);
  session->settings = session_settings_for(session, source);
  for (const SettingInfo *info = setting_table; info->name; info++) {
    g_autofree char *value = setting_get(&own, info);
    json_object_set_new(session->user_settings, info->name, json_string(value));
  }
  json_decref(session->source_settings);
  session->source_settings = json_incref(wanted);
}

/// A failure stands while the plan leads to it, or ends on the way there.
static bool failure_stands(const Session *session, const Plan *plan) {
  int reach = MIN(failure_detail(session->failure)->step, plan_length(plan));
  return plan_common_prefix(plan, session->failed_plan) >= reach;
}

/// Every change of the present plan goes through here, so this is the one rule for what a change
/// invalidates. Results need none, since the engine files them under all that they depend on. It
/// takes the reference to `plan`, and returns that to the old one.
static Plan *enter(Session *session, Plan *plan) {
  Plan *old = session->plan;
  session->plan = plan;
  session_use_settings_of(session, plan->source);
  use_passes_of(session, plan->source);
  catalog_use_definitions(plan->definitions);
  if (session->failure && !failure_stands(session, plan)) {
    g_clear_error(&session->failure);
    plan_replace(&session->failed_plan, NULL);
  }
  plan_replace(&session->failed_from, NULL);
  const Source *before = source_as_loaded(old->source), *after = source_as_loaded(plan->source);
  if (before != after &&
      !(before && after && after->path && g_strcmp0(before->path, after->path) == 0 &&
        before->choice.chunk == after->choice.chunk))
    g_clear_pointer(&session->last_check, record_free);
  return old;
}

/// A mark lacks the names that were defined after it.
static Plan *with_later_definitions(const Plan *plan) {
  Plan *result = plan_ref(plan);
  const Definitions *in_force = catalog_definitions();
  EACH (const PassEntry, entry, in_force)
    if (plan->definitions != in_force && !definitions_find(plan->definitions, entry->name))
      plan_replace(&result, plan_with_definition(result, entry));
  return result;
}

static void redefine_in(GQueue *plans, const PassEntry *old, const PassEntry *new) {
  for (GList *link = plans->head; link; link = link->next) {
    const PassEntry *own = definitions_find(((const Plan *)link->data)->definitions, new->name);
    if (!own || own == old)
      plan_replace((Plan **)&link->data, plan_with_definition(link->data, new));
  }
}

void session_set_definition(Session *session, const PassEntry *definition) {
  const PassEntry *old = definitions_find(session->plan->definitions, definition->name);
  redefine_in(&session->undo, old, definition);
  redefine_in(&session->redo, old, definition);
  plan_unref(enter(session, plan_with_definition(session->plan, definition)));
}

void session_forget_history(Session *session) {
  g_queue_clear_full(&session->undo, (GDestroyNotify)plan_unref);
  g_queue_clear_full(&session->redo, (GDestroyNotify)plan_unref);
}

void session_commit(Session *session, const Plan *plan) {
  g_queue_push_head(&session->undo, enter(session, with_later_definitions(plan)));
  g_queue_clear_full(&session->redo, (GDestroyNotify)plan_unref);
  if (session->undo.length > UNDO_LIMIT)
    plan_unref(g_queue_pop_tail(&session->undo));
}

static bool travel(Session *session, GQueue *from, GQueue *to, const char *verb, GError **error) {
  if (!from->length)
    return fail(error, FAILURE_USAGE, "there is nothing to %s", verb);
  g_queue_push_head(to, enter(session, g_queue_pop_head(from)));
  return true;
}

bool session_undo(Session *session, GError **error) {
  return travel(session, &session->undo, &session->redo, "undo", error);
}

bool session_redo(Session *session, GError **error) {
  return travel(session, &session->redo, &session->undo, "redo", error);
}

bool session_mark(Session *session, const char *name, GError **error) {
  if (!name[strspn(name, G_CSET_DIGITS)] || strchr("-@", *name) || strpbrk(name, "\r\n") ||
      !g_utf8_validate(name, -1, NULL))
    return fail(error, FAILURE_USAGE,
                "'%s' cannot name a mark: it would be read as a step, flag, symbol or second line",
                name);
  g_tree_replace(session->marks, g_strdup(name), plan_ref(session->plan));
  return true;
}

GPtrArray *session_mark_names(const Session *session) {
  GPtrArray *names = g_ptr_array_new();
  for (GTreeNode *node = g_tree_node_first(session->marks); node; node = g_tree_node_next(node))
    g_ptr_array_add(names, g_tree_node_key(node));
  return names;
}

const Plan *session_find_mark(const Session *session, const char *name, GError **error) {
  const Plan *plan = g_tree_lookup(session->marks, name);
  if (!plan) {
    g_autoptr(GPtrArray) names = session_mark_names(session);
    g_autofree char *hint = text_did_you_mean(name, names);
    fail(error, FAILURE_USAGE, "there is no mark '%s'%s", name, hint);
  }
  return plan;
}

void session_note_failure(Session *session, const Plan *plan, const GError *error) {
  if (!failure_is_from_pass(error) || failure_detail(error)->step > plan_length(plan))
    return;
  plan_replace(&session->failed_plan, plan_ref(plan));
  plan_replace(&session->failed_from, plan_ref(session->plan));
  g_clear_error(&session->failure);
  session->failure = g_error_copy(error);
}

char *session_ir_printing_words(const Session *session) {
  GString *text = g_string_new(session->ir_printing ? "" : "off");
  const char *key = NULL;
  json_t *value = NULL;
  json_object_foreach (session->ir_printing, key, value) {
    g_autofree char *path = program_quote(json_string_value(value) ?: "");
    g_string_append_printf(text, "%s%s", text->len ? " " : "", key);
    if (json_is_integer(value))
      g_string_append_printf(text, "=%d", (int)json_integer_value(value));
    else if (json_is_string(value))
      g_string_append_printf(text, "=%s", path);
  }
  return g_string_free(text, false);
}

/// A pass among the tool's flags would run again with every step.
static bool check_tool_flags(GError **error) {
  EACH_STRING (flag, host_config()->tool_flags) {
    const char *start = flag + strspn(flag, "-");
    g_autofree char *name = g_strndup(start, strcspn(start, "="));
    if (start != flag &&
        (catalog_find(name) || g_strv_contains(STRINGS("pass-pipeline", "p", "o"), name)))
      return fail(error, FAILURE_USAGE,
                  "%s cannot follow --; use `add` for passes, and `save` for output", flag);
  }
  return true;
}

bool session_refresh_host(Session *session, GError **error) {
  if (host_is_outdated()) {
    session_warn(session,
                 "%s has been rebuilt, so mlirsh no longer runs inside it; to do that again, quit "
                 "and use `mlirsh --resume`",
                 host_config()->tool);
    engine_forget(session->engine, NULL);
    host_leave_tool("it has been rebuilt");
    catalog_init(host_config()->backend->registry);
    g_clear_pointer(&session->host_stamp, g_free);
  }
  g_autofree char *tool = host_config()->tool ? g_find_program_in_path(host_config()->tool) : NULL;
  if (tool)
    session_note_input(session, tool);
  EACH_STRING (library, host_config()->shared_libs)
    session_note_input(session, library);
  if (!host_is_extended())
    return check_tool_flags(error);
  g_autofree char *stamp = host_stamp();
  if (g_strcmp0(stamp, session->host_stamp) == 0 && !attachment_is_broken())
    return true;
  engine_forget(session->engine, NULL);
  const HostConfig *host = host_config();
  char **const extensions[] = {host->pass_plugins, host->dialect_plugins, host->irdl_files};
  for (size_t i = 0; i < G_N_ELEMENTS(extensions); i++)
    EACH_STRING (path, extensions[i]) {
      session_note_input(session, path);
      copies_take(path);
    }
  if (!attachment_start(error))
    return false;
  catalog_all(); // So that the job can tell what the plugins add.
  g_autoptr(GBytes) help =
      engine_ask_text(session->engine, &QUESTION(list_passes, NULL, 0, NULL), error);
  if (!help)
    return false;
  catalog_adopt(span_of_bytes(help));
  tool_help_adopt(span_of_bytes(help));
  if (!check_tool_flags(error) || !attachment_probe(session->engine, error))
    return false;
  g_free(session->host_stamp);
  session->host_stamp = host_stamp();
  return true;
}
