// The libraries that every file uses, and loops over their containers.
#ifndef MLIRSH_SUPPORT_BASE_H
#define MLIRSH_SUPPORT_BASE_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.

/// Visits each element of a GPtrArray that holds no nulls, as `Type *name`.
#define EACH(Type, name, array)                                                                    \
  for (__typeof__(Type) *const *name##_at = (Type *const *)(array)->pdata, *name = NULL;           \
       name##_at && (guint)(name##_at - (Type *const *)(array)->pdata) < (array)->len &&           \
       (name = *name##_at);                                                                        \
       name##_at++)

/// Visits each string of a null-terminated list, which may itself be null.
#define EACH_STRING(name, list)                                                                    \
  for (const char *const *name##_at = (const char *const *)(list), *name = NULL;                   \
       name##_at && (name = *name##_at); name##_at++)

/// In a function that takes `format, ...`: declares the string `name` that they make.
#define FORMATTED(name, format)                                                                    \
  va_list arguments;                                                                               \
  va_start(arguments, format);                                                                     \
  g_autofree char *name = g_strdup_vprintf(format, arguments);                                     \
  va_end(arguments)

// NOLINTEND(bugprone-macro-parentheses)

/// A null-terminated list of strings, written in place.
#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/// The "s" of "3 steps".
#define PLURAL(count) ((count) == 1 ? "" : "s")

#endif
