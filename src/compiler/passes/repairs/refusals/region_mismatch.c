/* Refuses target regions that the host's compiler and the device's see differently.
 *
 * A metadirective or an #ifdef can make a region use other variables on the device, or not exist
 * there. The host would then pass a kernel the wrong arguments, or ask for one that is not in the
 * image. That cannot be repaired, because the IR no longer says which argument was meant for which
 * parameter. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/source.h"
#include "compiler/passes/repairs/host_module.h"

static const char entry_prefix[] = ".offloading.entry.";

static void check_missing(LLVMModuleRef host, LLVMValueRef region) {
  struct ir_source source = {0};
  unsigned line = ir_line_in_name(region);
  IR_EACH_GLOBAL (global, host) {
    struct ir_location location = ir_location_of_ident(global);
    char *directive = location.line == line ? ir_directive_at(&source, location) : NULL;
    bool is_metadirective = directive && strstr(directive, "metadirective");
    free(directive);
    if (is_metadirective) {
      ir_refuse_at(location,
                   "clang 22 builds no kernel for a `target` that a metadirective chooses on "
                   "the host alone; write the `target` directive outside the metadirective");
      break;
    }
  }
  ir_source_free(&source);
}

void lt_check_regions(LLVMModuleRef device, LLVMModuleRef host) {
  IR_EACH_GLOBAL (entry, host) {
    if (!ir_name_starts(entry, entry_prefix))
      continue;
    const char *name = ir_name(entry) + strlen(entry_prefix);
    LLVMValueRef region = LLVMGetNamedFunction(host, name);
    LLVMValueRef kernel = LLVMGetNamedFunction(device, name);
    if (region && !kernel)
      check_missing(host, region);
    /* A kernel's first parameter is the launch environment. */
    else if (region && LLVMCountParams(kernel) != LLVMCountParams(region) + 1)
      ir_refuse(
          kernel,
          "this region uses %u variables on the host but %u on the device, so clang 22 would "
          "mix them up; use the same in each variant of a metadirective or an #ifdef, if only "
          "as `(void)name;`",
          LLVMCountParams(region), LLVMCountParams(kernel) - 1);
  }
}
