// The MLIR that is linked in, with any plugins: a job parses, runs and prints by itself.
#include <mlir-c/BuiltinAttributes.h>
#include <mlir-c/Dialect/IRDL.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/protocol/topics.h"
#include "lib/support/allocator.h"
#include "lib/support/copies.h"
#include "lib/support/file.h"
#include "lib/support/json.h"
#include "lib/worker/backend/backends.h"
#include "lib/worker/backend/registry.h"
#include "lib/worker/ir/constants.h"
#include "lib/worker/ir/context.h"
#include "lib/worker/ir/counter.h"
#include "lib/worker/ir/diagnostic.h"
#include "lib/worker/ir/dialects.h"
#include "lib/worker/ir/newer.h"
#include "lib/worker/ir/transforms.h"
#include "lib/worker/ir/walk.h"
#include "lib/worker/ir/watch.h"
#include "lib/worker/mlir/Constants.h"
#include "lib/worker/mlir/Pass.h"
#include "lib/worker/mlir/Registry.h"
#include "lib/worker/queries/list_rewrites.h"
#include "lib/worker/queries/print.h"
#include "lib/worker/queries/trace.h"

static bool load_plugins(const Module *module, GError **error) {
  g_autoptr(GString) reason = g_string_new(NULL);
  EACH_STRING (path, host_config()->dialect_plugins)
    if (!mlirshLoadDialectPlugin(copies_path(path), module->context, text_append, reason))
      return fail(error, FAILURE_IO, "cannot load the dialect plugin %s: %s", path, reason->str);
  EACH_STRING (path, host_config()->pass_plugins)
    if (!mlirshLoadPassPlugin(copies_path(path), text_append, reason))
      return fail(error, FAILURE_IO, "cannot load the pass plugin %s: %s", path, reason->str);
  return true;
}

static bool load_irdl(const Module *module, GError **error) {
  EACH_STRING (path, host_config()->irdl_files) {
    g_autoptr(GBytes) text = file_read(copies_path(path), error);
    if (!text)
      return false;
    MlirOperation op = module_parse(module, span_of_bytes(text), path, true);
    if (mlirOperationIsNull(op) ||
        mlirLogicalResultIsFailure(mlirLoadIRDLDialects(mlirModuleFromOperation(op))))
      return fail(error, FAILURE_PARSE, "cannot load the IRDL file %s", path);
  }
  return true;
}

static bool prepare(Module *module, GError **error) {
  module->context = context_for_jobs();
  mlirContextSetAllowUnregisteredDialects(module->context, module->settings->allow_unregistered);
  diagnostics_attach(module);
  module_announce(module, 0, "loading the plugins");
  return load_plugins(module, error) && load_irdl(module, error);
}

/// Drops the attributes that are named after a dialect that is not here.
static void drop_foreign_attributes(const Module *module) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++) {
    MlirOperation op = op_at(ops, i);
    for (intptr_t at = mlirOperationGetNumDiscardableAttributes(op); at-- > 0;) {
      Span name = mlirIdentifierStr(mlirOperationGetDiscardableAttribute(op, at).name);
      Span dialect = {name.data, strcspn(name.data, ".")};
      if (dialect.length < name.length &&
          mlirDialectIsNull(mlirContextGetOrLoadDialect(module->context, dialect)))
        mlirOperationRemoveDiscardableAttributeByName(op, name);
    }
  }
}

/// A project's own bufferization leaves tensors of new buffers, which MLIR's takes only if they say
/// that no other tensor has that buffer.
static void restrict_own_buffers(const Module *module) {
  g_autoptr(GPtrArray) ops = op_list(module->op);
  for (guint i = 0; i < ops->len; i++) {
    if (strcmp(op_name(op_at(ops, i)), "memref.alloc") != 0)
      continue;
    MlirOperation only = {NULL};
    int others = 0;
    for (MlirOpOperand use = mlirValueGetFirstUse(mlirOperationGetResult(op_at(ops, i), 0));
         !mlirOpOperandIsNull(use); use = mlirOpOperandGetNextUse(use))
      if (mlirOperationIsNull(only) && op_is(mlirOpOperandGetOwner(use), "bufferization.to_tensor"))
        only = mlirOpOperandGetOwner(use);
      else
        others += !op_is(mlirOpOperandGetOwner(use), "@(memref.@(load|store|copy|dim)|linalg.*)");
    if (!mlirOperationIsNull(only) && !others)
      mlirOperationSetAttributeByName(only, span_of("restrict"), mlirUnitAttrGet(module->context));
  }
}

static void give_resource(gpointer name, gpointer bytes, gpointer module) {
  mlirshContextSetResource(((const Module *)module)->context, span_of(name), span_of_bytes(bytes));
}

static bool load(Module *module, const Source *source, GError **error) {
  if (source->is_handed_over || module->is_excerpt)
    mlirContextSetAllowUnregisteredDialects(module->context, true);
  allocator_expect(2 * g_bytes_get_size(source->bytes)); // A large file is mostly constants.
  module->reproducer = json_object();
  MlirshParseConfig config = {module->wrapped, !module->is_excerpt, module->resources,
                              module_note_reproducer, module->reproducer};
  module->op = mlirshOperationParse(module->context, span_of_bytes(source->bytes),
                                    span_of(source->name), &config);
  if (!mlirOperationIsNull(module->op)) {
    if (source->is_handed_over) {
      drop_foreign_attributes(module);
      restrict_own_buffers(module);
    }
    if (source->resources)
      g_hash_table_foreach(source->resources, give_resource, module);
    return newer_check_op(source->name, span_of_bytes(source->bytes), module->op, module->resources,
                          error);
  }
  fail(error, FAILURE_PARSE, "%s %s", source->name,
       source_is_bytecode(source) ? "is bytecode that cannot be read" : "is not valid MLIR");
  module_add_cause(module, error);
  return false;
}

static void discard(Span text G_GNUC_UNUSED, void *data G_GNUC_UNUSED) {}

/// MLIR prints invalid IR in generic form, since an op's own printer may crash on it. Few do.
static bool survives_custom_print(const Module *module, const PrintStyle *style) {
  pid_t pid = fork();
  if (pid == 0) {
    enum { PATIENCE_SECONDS = 10 };
    alarm(PATIENCE_SECONDS);
    close(STDERR_FILENO);
    signal(SIGSEGV, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    MlirOpPrintingFlags flags = printing_flags_new(style);
    mlirOpPrintingFlagsAssumeVerified(flags);
    mlirOperationPrintWithFlags(module->op, flags, discard, NULL);
    _exit(0);
  }
  int status = -1;
  return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

static bool print(Module *module, const PrintStyle *style, const Printer *printer,
                  GError **error G_GNUC_UNUSED) {
  MlirOpPrintingFlags flags = printing_flags_new(style);
  if (module->verified || (module->is_partial && survives_custom_print(module, style)))
    mlirOpPrintingFlagsAssumeVerified(flags);
  mlirshOperationPrint(
      module->op, flags, module->resources,
      &(MlirshPrinter){printer->write, printer->data, printer->on_line, printer->line_data,
                       style->elide_resources.given ? constants_stand_in : NULL, (void *)style});
  mlirOpPrintingFlagsDestroy(flags);
  printer->write(span_of("\n"), printer->data);
  return true;
}

static bool write_bytecode(Module *module, FILE *out, GError **error G_GNUC_UNUSED) {
  mlirshOperationWriteBytecode(module->op, module->resources, text_write, out);
  return true;
}

static bool verify(Module *module, GError **error) {
  module->verified = mlirOperationVerify(module->op);
  return module->verified || fail(error, FAILURE_VERIFIER, "the IR is not valid");
}

static bool list_passes(Module *module G_GNUC_UNUSED, FILE *out, GError **error G_GNUC_UNUSED) {
  registry_describe_plugins(out);
  return true;
}

static bool build(Module *module, const Slice *slice, FILE *dump, GError **error) {
  g_autoptr(Manager) manager = manager_new(module, slice, NULL, error);
  if (manager && dump) {
    dup2(fileno(dump), STDERR_FILENO);
    mlirshPassManagerDump(manager->handle);
  }
  return manager;
}

static bool run_step(Module *module, const Slice *slice, const SliceStep *step, StepRun *run,
                     GError **error) {
  g_autoptr(Manager) manager = manager_new(module, slice, step, error);
  if (!manager)
    return false;
  if (!counter_is_needed(step) && !slice->one_thread && !slice->definitions.count)
    module_start_threads(module);
  // Between the passes of one step only MLIR's own verifier can look.
  bool has_several = manager->pass_count > 1;
  run->passes = has_several ? json_object() : NULL;
  WatchOptions options = {.verifies = module->settings->verifier && has_several,
                          .pass_seconds = run->passes};
  g_autoptr(GError) failure = NULL;
  if (dialects_begin_step(step->text))
    dialects_watch_use(module);
  transforms_begin_step();
  bool abandoned = false;
  bool ok = counter_is_needed(step)
                ? counter_run(module, watch_run, manager, options, step->stop, &abandoned, &failure)
                : watch_run(module, manager, options, &failure);
  transforms_end_step(module, &failure);
  if (abandoned)
    manager = NULL;
  module->is_partial = step->stop;
  return dialects_end_step(slice, run, error) && (ok || fail_with(error, &failure));
}

const Backend linked_backend = {
    .abilities = CAN_HOLD_MODULE | CAN_RUN_PASSES | CAN_WATCH_PASSES | CAN_USE_DIALECTS |
                 CAN_EXECUTE | CAN_TAG,
    .patience = 0.25,
    .registry = &linked_registry,
    .can_print_topic = topic_is_compiled_in,
    .prepare = prepare,
    .load = load,
    .print = print,
    .write_bytecode = write_bytecode,
    .verify = verify,
    .list_passes = list_passes,
    .build = build,
    .begin = dialects_load,
    .run_step = run_step,
    .trace = trace_with_hooks,
    .print_failed = print_what_is_left,
    .list_rewrites = list_rewrites_with_hooks,
};
