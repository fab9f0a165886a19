// What `set` changes. The record holds no pointers, so that each job gets a plain copy.
#ifndef MLIRSH_PIPELINE_SETTINGS_H
#define MLIRSH_PIPELINE_SETTINGS_H

#include "lib/support/base.h"

/// The value of a setting that is left to the shell.
enum { SETTING_AUTO = -1 };

typedef struct {
  double timeout;
  double tolerance;
  int64_t memory;
  int64_t job_memory;
  int threads;
  int elide;
  int elide_resources;
  int color;
  int seed;
  bool timing;
  bool verifier;
  bool validate;
  bool allow_unregistered;
  bool generic;
  bool debug_info;
  bool local_scope;
  bool location_names;
  bool value_users;
  bool unique_ids;
  bool pager;
} Settings;

typedef enum {
  SETTING_SWITCH,  ///< bool
  SETTING_WHEN,    ///< int: SETTING_AUTO, 1 for always or 0 for never
  SETTING_SECONDS, ///< double; 0 is off
  SETTING_NUMBER,  ///< double
  SETTING_BYTES,   ///< int64_t, or SETTING_AUTO
  SETTING_COUNT,   ///< int, or SETTING_AUTO; 0 is off
} SettingKind;

typedef struct {
  const char *name;
  SettingKind kind;
  size_t offset;
  const char *help;
  const char *flag; ///< mlir-opt's flag for the same thing, or null.
} SettingInfo;

extern const Settings settings_defaults;

/// Ends with a record that has no name.
extern const SettingInfo setting_table[];

const SettingInfo *setting_find(const char *name, GError **error);

/// The words that a setting takes besides numbers.
const char *const *setting_words(const SettingInfo *info);

bool setting_set(Settings *settings, const SettingInfo *info, const char *value, GError **error);

/// The value as `setting_set` takes it.
char *setting_get(const Settings *settings, const SettingInfo *info);

/// The limits for printing, with `auto` worked out; 0 if nothing is elided.
int settings_elide(const Settings *settings, bool on_terminal);
int settings_elide_resources(const Settings *settings, bool on_terminal);

/// What one job may use, with `auto` worked out.
int64_t settings_job_memory(const Settings *settings);

/// How many jobs run side by side in a search.
int settings_parallel_jobs(const Settings *settings);

#endif
