// Commands that change how the pipeline runs and prints.
#include "lib/protocol/topics.h"
#include "lib/support/file.h"
#include "repl/commands/commands.h"

static void show_setting(const Settings *settings, const SettingInfo *info, bool with_help) {
  g_autofree char *value = setting_get(settings, info);
  output_printf(STYLE_PLAIN, "%-*s %-*s", with_help ? 27 : 0, info->name, with_help ? 7 : 0, value);
  output_printf(STYLE_FAINT, with_help ? " %s\n" : "\n", info->help);
  output_result(info->name, json_string(value));
}

static bool show_or_set(Shell *shell, const char *name, const char *value, GError **error) {
  const SettingInfo *info = setting_find(name, error);
  if (info && !value)
    show_setting(&shell->session.settings, info, false);
  return info && (!value || setting_set(&shell->session.settings, info, value, error));
}

static bool set(Shell *shell, json_t *arguments, GError **error) {
  if (json_get_string(arguments, "name"))
    return show_or_set(shell, json_get_string(arguments, "name"),
                       json_get_string(arguments, "value"), error);
  for (const SettingInfo *info = setting_table; info->name; info++)
    show_setting(&shell->session.settings, info, true);
  return true;
}

static bool timing(Shell *shell, json_t *arguments, GError **error) {
  return show_or_set(shell, "timing", json_get_string(arguments, "state"), error);
}

static bool verifier(Shell *shell, json_t *arguments, GError **error) {
  return show_or_set(shell, "verifier", json_get_string(arguments, "state"), error);
}

static const char *const printing_words[] = {
    "off",        "before",  "after",           "after-change",     "after-failure", "module-scope",
    "debug-info", "generic", "elide-elements=", "elide-resources=", "dir=",          NULL};

static bool read_printing_word(json_t *words, const char *word, GError **error) {
  g_autofree char *key = g_strndup(word, strcspn(word, "="));
  g_autofree char *stem = g_strndup(word, strlen(key) + 1);
  const char *value = word + strlen(stem);
  int number = 0;
  if (!g_strv_contains(printing_words, stem)) {
    g_autofree char *list = g_strjoinv(" ", (char **)printing_words);
    return fail(error, FAILURE_USAGE, "ir-printing does not know '%s'; it takes: %s", word, list);
  }
  if (strcmp(stem, "dir=") == 0) {
    g_autofree char *path = file_expand_home(value);
    json_object_set_new(words, key, json_text(path));
    return *value ? command_check_trusted("ir-printing dir=", error)
                  : fail(error, FAILURE_USAGE, "dir= needs a path");
  }
  if (strcmp(key, stem) != 0 && !text_to_int(value, 0, G_MAXINT, &number))
    return fail(error, FAILURE_USAGE, "%s needs a whole number, not '%s'", stem, value);
  json_object_set_new(words, key, strcmp(key, stem) == 0 ? json_true() : json_integer(number));
  return true;
}

static bool ir_printing(Shell *shell, json_t *arguments, GError **error) {
  Session *session = &shell->session;
  if (!json_object_get(arguments, "what")) {
    g_autofree char *text = session_ir_printing_words(session);
    output_printf(STYLE_PLAIN, "ir-printing %s\n", text);
    output_result("ir-printing", json_incref(session->ir_printing) ?: json_object());
    return true;
  }
  g_autoptr(json_t) words = json_object();
  g_autofree const char **typed = json_to_strings(json_object_get(arguments, "what"));
  EACH_STRING (word, typed)
    if (!read_printing_word(words, word, error))
      return false;
  bool off = json_get_bool(words, "off");
  if (off && json_object_size(words) > 1)
    return fail(error, FAILURE_USAGE, "`off` stands alone");
  json_decref(session->ir_printing);
  session->ir_printing = off ? NULL : json_incref(words);
  return true;
}

static void warn_of_silent_topic(const char *topic) {
  g_autoptr(GPtrArray) own = g_ptr_array_new_null_terminated(0, NULL, true);
  for (const Topic *each = own_topics; each->name; each++)
    g_ptr_array_add(own, (gpointer)each->name);
  g_autofree char *hint = text_did_you_mean(topic, own);
  g_autofree char *list = g_strjoinv(", ", (char **)own->pdata);
  output_message("warning",
                 "nothing here can print the topic '%s': it is an LLVM_DEBUG type, and this MLIR "
                 "was built without assertions%s\nthe topics that work on every build are %s",
                 topic, hint, list);
}

static void show_debug_stack(const Session *session) {
  size_t index = 0;
  json_t *frame = NULL;
  json_array_foreach (session->debug_frames, index, frame) {
    g_autofree const char **topics = json_to_strings(frame);
    g_autofree char *text = g_strjoinv(" ", (char **)topics);
    output_printf(STYLE_PLAIN, "%3zu  %s\n", index + 1, text);
  }
  if (!json_array_size(session->debug_frames))
    output_printf(STYLE_PLAIN, "The debug stack is empty.\n");
  output_printf(STYLE_FAINT, "Topics that work on every build:\n");
  for (const Topic *topic = own_topics; topic->name; topic++)
    output_printf(STYLE_FAINT, "  %-20s %s\n", topic->name, topic->help);
}

static bool debug(Shell *shell, json_t *arguments, GError **error) {
  json_t *frames = shell->session.debug_frames;
  const char *action = json_get_string(arguments, "action");
  g_autofree const char **topics = json_to_strings(json_object_get(arguments, "topics"));
  if ((g_strcmp0(action, "push") == 0) != (*topics != NULL))
    return fail(error, FAILURE_USAGE, "usage: debug push TOPIC..., debug pop, or debug");
  if (!action)
    show_debug_stack(&shell->session);
  else if (*topics)
    json_array_append_new(frames, json_from_strings(topics));
  else if (json_array_remove(frames, json_array_size(frames) - 1) != 0)
    return fail(error, FAILURE_USAGE, "the debug stack is empty, so there is nothing to pop");
  EACH_STRING (topic, topics)
    if (!topic_is_own(topic) && !topic_can_print(topic))
      warn_of_silent_topic(topic);
  output_result("stack", json_deep_copy(frames));
  return true;
}

#define SWITCH_PARAM                                                                               \
  {.key = "state",                                                                                 \
   .kind = PARAM_CHOICE,                                                                           \
   .help = "Leave it out to see the present state",                                                \
   .words = STRINGS("on", "off"),                                                                  \
   .optional = true}

const Command setting_commands[] = {
    {
        .syntax.name = "timing",
        .syntax.summary = "Show the wall time and share of each pass after `run`",
        .syntax.details =
            "A step that was reused shows its recorded time, marked. Verifying is not counted.",
        .syntax.example = "timing on",
        .syntax.params = {SWITCH_PARAM},
        .run = timing,
    },
    {
        .syntax.name = "verifier",
        .syntax.summary = "Verify the IR after each pass; on at first",
        .syntax.example = "verifier off",
        .syntax.params = {SWITCH_PARAM},
        .run = verifier,
    },
    {
        .syntax.name = "ir-printing",
        .syntax.summary = "Dump the IR around each pass of `run`, as mlir-opt's flags do",
        .syntax.details =
            "WHAT is any of: before, after, after-change, after-failure, module-scope, debug-info, "
            "generic, elide-elements=N, elide-resources=N, dir=PATH. Each use replaces the last.",
        .syntax.example = "ir-printing after-change module-scope",
        .syntax.params = {{.key = "what",
                           .kind = PARAM_WORD,
                           .label = "off|WHAT",
                           .help = "What to print, and how",
                           .words = printing_words,
                           .optional = true,
                           .repeated = true}},
        .run = ir_printing,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "debug",
        .syntax.summary = "Push or pop debug topics, which trace `run`; or show the stack",
        .syntax.details =
            "Each push adds its topics to those already on, and `pop` takes back the last push. "
            "The "
            "topics pass-manager, greedy-rewriter, "
            "dialect-conversion, pattern-application and failed-patterns work on every MLIR build. "
            "Any "
            "other is an LLVM_DEBUG type, which only code built with assertions prints.",
        .syntax.example = "debug push greedy-rewriter",
        .syntax.params = {{.key = "action",
                           .kind = PARAM_CHOICE,
                           .help = "What to do with the stack",
                           .words = STRINGS("push", "pop"),
                           .optional = true},
                          {.key = "topics",
                           .kind = PARAM_TOPIC,
                           .label = "TOPIC",
                           .help = "The topics to push",
                           .optional = true,
                           .repeated = true}},
        .run = debug,
        .abilities = CAN_RUN_PASSES,
    },
    {
        .syntax.name = "set",
        .syntax.summary = "Show or change a setting",
        .syntax.details = "With no name it lists them all. A size with no unit is in MiB.",
        .syntax.example = "set timeout 10",
        .syntax.params = {{.key = "name",
                           .kind = PARAM_SETTING,
                           .label = "NAME",
                           .help = "The setting",
                           .optional = true},
                          {.key = "value",
                           .kind = PARAM_SETTING_VALUE,
                           .label = "VALUE",
                           .help = "Its new value",
                           .optional = true}},
        .run = set,
    },
    {0},
};
