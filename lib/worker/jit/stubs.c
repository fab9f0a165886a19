#include "lib/worker/jit/stubs.h"

#include <dlfcn.h>

#include "lib/worker/jit/hosted.h"

enum { TICKS_A_CALL = 100, RESULT_COUNT = 8 };

static GPtrArray *calls;
static GString *call;
static guint digest;

static void begin_call(const char *name) {
  hosted_spend(TICKS_A_CALL);
  g_string_printf(call, "a call of the undefined @%s", name);
  digest = g_str_hash(name);
}

static void note_integer(int64_t number) {
  g_string_append_printf(call, " %" G_GINT64_FORMAT, number);
  digest = digest * 31 + (guint)number;
}

static void note_float(double number) {
  g_string_append_printf(call, " %e", number);
}

static int64_t end_call(void) {
  g_ptr_array_add(calls, g_strdup(call->str));
  return digest % RESULT_COUNT;
}

static bool is_scalar(LLVMTypeRef type) {
  return LLVMGetTypeKind(type) == LLVMIntegerTypeKind || (type_is_float(type) && !type_lanes(type));
}

/// What a function does through a pointer cannot be guessed.
static bool takes_only_numbers(const Emitter *emitter, LLVMValueRef function) {
  LLVMTypeRef type = LLVMGlobalGetValueType(function), result = LLVMGetReturnType(type);
  for (LLVMValueRef each = LLVMGetFirstParam(function); each; each = LLVMGetNextParam(each))
    if (!is_scalar(LLVMTypeOf(each)))
      return false;
  return !LLVMIsFunctionVarArg(type) && (result == emitter->nothing || is_scalar(result));
}

static bool is_in_a_library(const char *name, const GPtrArray *libraries) {
  EACH (const char, path, libraries) {
    void *library = dlopen(path, RTLD_LAZY);
    if (library && dlsym(library, name))
      return true;
  }
  return dlsym(RTLD_DEFAULT, name);
}

static void define(const Emitter *emitter, LLVMValueRef function) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef wide = LLVMDoubleTypeInContext(emitter->context);
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(emitter->context, function, ""));
  EMIT_CALL(emitter, emitter->nothing, begin_call,
            emit_address(emitter, g_intern_string(code_name(function))));
  for (LLVMValueRef each = LLVMGetFirstParam(function); each; each = LLVMGetNextParam(each))
    if (type_is_float(LLVMTypeOf(each)))
      EMIT_CALL(emitter, emitter->nothing, note_float, LLVMBuildFPCast(builder, each, wide, ""));
    else
      EMIT_CALL(emitter, emitter->nothing, note_integer,
                LLVMBuildIntCast2(builder, each, emitter->word, true, ""));
  LLVMValueRef number = EMIT_CALL(emitter, emitter->word, end_call, NULL);
  LLVMTypeRef result = LLVMGetReturnType(LLVMGlobalGetValueType(function));
  if (result == emitter->nothing)
    LLVMBuildRetVoid(builder);
  else if (type_is_float(result))
    LLVMBuildRet(builder, LLVMBuildSIToFP(builder, number, result, ""));
  else
    LLVMBuildRet(builder, LLVMBuildIntCast2(builder, number, result, true, ""));
}

static int compare_lines(gconstpointer a, gconstpointer b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

void stubs_add(LLVMModuleRef code, const GPtrArray *names, const GPtrArray *libraries) {
  calls = g_ptr_array_new_with_free_func(g_free);
  call = g_string_new(NULL);
  g_auto(Emitter) emitter = emitter_new(code);
  EACH (const char, name, names) {
    LLVMValueRef function = LLVMGetNamedFunction(code, name);
    if (function && LLVMIsDeclaration(function) && !LLVMGetIntrinsicID(function) &&
        takes_only_numbers(&emitter, function) && !is_in_a_library(name, libraries))
      define(&emitter, function);
  }
}

void stubs_take_calls(GString *printed) {
  if (!calls)
    return;
  g_ptr_array_sort(calls, compare_lines);
  EACH (const char, line, calls)
    g_string_append_printf(printed, "%s\n", line);
  g_ptr_array_set_size(calls, 0);
}
