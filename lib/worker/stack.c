#include "lib/worker/stack.h"

#include "lib/pipeline/host.h"
#include "lib/support/file.h"
#include "lib/worker/ir/crash.h"
#include "lib/worker/ir/symbols.h"

enum { SHOWN_FRAMES = 12, LONGEST_NAME = 120, SECONDS_FOR_LINES = 1 };

/// The pass manager calls a pass from here, and what lies further out is the same for every crash.
static const char PASS_CALLER[] = "mlir::detail::OpToOpPassAdaptor::run";

typedef struct {
  char *name;
  CrashFrame frame;
  const char *line; // Null until it has been looked for, and empty if there is none.
  bool is_own;      // It is mlirsh's own code, which is the C of the program.
} Function;

static Function look_up(const CrashFrame *frame, const char *path) {
  g_autofree char *symbol = symbols_find(path, frame->address);
  if (!symbol) {
    g_autofree char *base = g_path_get_basename(*frame->file ? frame->file : "mlirsh");
    return (Function){g_strdup_printf("%s+%#zx", base, frame->address)};
  }
  char *name = symbols_function_name(symbol);
  return name ? (Function){name} : (Function){g_steal_pointer(&symbol), .is_own = !*frame->file};
}

static const Function *function_of(const CrashFrame *frame) {
  static GHashTable *known;
  known = known ?: g_hash_table_new(g_str_hash, g_str_equal);
  const char *path = symbols_path(frame->file);
  g_autofree char *stamp = file_stamp(path); // A plugin may be built and loaded anew.
  g_autofree char *key = g_strdup_printf("%zx %s", frame->address, stamp);
  Function *function = g_hash_table_lookup(known, key);
  if (!function) {
    function = g_new(Function, 1);
    *function = look_up(frame, path);
    function->frame = *frame;
    g_hash_table_insert(known, g_steal_pointer(&key), function);
  }
  return function;
}

static bool recurs(const Crash *crash, int index) {
  for (int i = index + 1; i < crash->count; i++)
    if (crash->frames[i].address == crash->frames[index].address)
      return true;
  return false;
}

static gboolean has_same_name(gconstpointer a, gconstpointer b) {
  return strcmp(((const Function *)a)->name, ((const Function *)b)->name) == 0;
}

/// Each function once, without the C library's. Of an overflow only those of the recursion count,
/// since it is chance which function meets the end of the stack.
static GPtrArray *telling_functions(const Crash *crash) {
  GPtrArray *functions = g_ptr_array_new();
  const Function *first_own = NULL;
  for (int i = 0; i < crash->count && functions->len < SHOWN_FRAMES; i++) {
    if (strstr(crash->frames[i].file, "/libc.so") ||
        g_str_has_suffix(crash->frames[i].file, MLIRSH_AGENT) ||
        (crash->overflowed && !recurs(crash, i)))
      continue;
    const Function *function = function_of(&crash->frames[i]);
    if (functions->len && strcmp(function->name, PASS_CALLER) == 0)
      break;
    if (function->is_own)
      first_own = first_own ?: function;
    else if (!g_ptr_array_find_with_equal_func(functions, function, has_same_name, NULL))
      g_ptr_array_add(functions, (gpointer)function);
  }
  if (!functions->len && first_own)
    g_ptr_array_add(functions, (gpointer)first_own);
  return functions;
}

void stack_explain(pid_t pid, GError **error) {
  g_autofree Crash *crash = crash_take(pid);
  if (!crash)
    return;
  FailureDetail *detail = failure_detail(*error);
  detail->overflowed = crash->overflowed;
  if (crash->overflowed)
    failure_advise(error, "the stack overflowed");
  g_autoptr(GPtrArray) functions = telling_functions(crash);
  double deadline = clock_seconds() + SECONDS_FOR_LINES;
  for (guint i = 0; i < functions->len; i++) {
    Function *function = functions->pdata[i];
    g_autofree char *name = g_strndup(function->name, LONGEST_NAME);
    // A program that has no name here is mlirsh, unless the shell runs inside a tool.
    const char *file = *function->frame.file      ? symbols_path(function->frame.file)
                       : host_config()->is_inside ? host_config()->tool
                                                  : NULL;
    if (!function->line && file && clock_seconds() < deadline)
      function->line = symbols_find_line(file, function->frame.address) ?: "";
    failure_advise(error, "  %s %s%s%s", i ? "from" : "in  ", name,
                   function->line && *function->line ? " at " : "", function->line ?: "");
    g_strlcat(detail->stack, i ? "\n" : "", sizeof detail->stack);
    g_strlcat(detail->stack, name, sizeof detail->stack);
  }
}
