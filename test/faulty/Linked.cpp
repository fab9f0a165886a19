// Registers the faulty passes at start-up, in a program that has them linked in.
#include <mlir/Tools/Plugins/PassPlugin.h>

__attribute__((constructor)) static void registerFaultyPasses() {
  mlirGetPassPluginInfo().registerPassRegistryCallbacks();
}
