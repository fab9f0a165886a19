// The entry point inside a project's own *-opt program: its call of MlirOptMain starts the shell.
// It is preloaded into the program, or with MLIRSH_STATIC linked into a copy of it.
#include <mlir/CAPI/IR.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>

#include "include/mlirsh.h"

using namespace mlir;

#if MLIRSH_STATIC
#define IN_PLACE_OF(symbol) asm("__wrap_" symbol)
#else
#define IN_PLACE_OF(symbol) asm(symbol)
#endif

LogicalResult parsedMain(int, char **, StringRef, StringRef, DialectRegistry &)
    IN_PLACE_OF(MLIRSH_OPT_MAIN_PARSED);
LogicalResult parsedMain(int argc, char **argv, StringRef, StringRef, DialectRegistry &registry) {
  mlirshMainInTool(argc, argv, wrap(&registry));
}

LogicalResult wholeMain(int, char **, StringRef, DialectRegistry &) IN_PLACE_OF(MLIRSH_OPT_MAIN);
LogicalResult wholeMain(int argc, char **argv, [[maybe_unused]] StringRef name,
                        DialectRegistry &registry) {
#if !MLIRSH_STATIC // Then the command line is the tool's own.
  if (argc > 1)
    registerAndParseCLIOptions(argc, argv, name, registry);
#endif
  mlirshMainInTool(argc, argv, wrap(&registry));
}

#if MLIRSH_STATIC
using FileNames = std::pair<std::string, std::string>;
FileNames parseNothing(int, char **, StringRef, DialectRegistry &) IN_PLACE_OF(MLIRSH_OPT_PARSE);
FileNames parseNothing(int, char **, StringRef, DialectRegistry &) {
  return {"-", "-"};
}
#endif
