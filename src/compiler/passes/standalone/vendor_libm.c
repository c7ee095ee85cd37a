/* Links the vendor's libm into stand-alone code that calls it.
 *
 * repairs/maths/intrinsics.c adds calls of `__nv_*` or `__ocml_*`, which an OpenMP program resolves
 * at its link. Stand-alone code has no link, so this pass adds the definitions and changes nothing
 * else. Code with no such call needs no library. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/common/library.h"
#include "compiler/passes/passes.h"
#include "compiler/passes/standalone/options.h"

static const char *const nvidia_files[] = {"nvvm/libdevice/libdevice.10.bc",
                                           "lib/cuda/nvvm/libdevice/libdevice.10.bc", NULL};
static const char *const amd_files[] = {"ocml.bc", "amdgcn/bitcode/ocml.bc",
                                        "/opt/rocm/amdgcn/bitcode/ocml.bc",
                                        "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc", NULL};

static LLVMValueRef first_call(LLVMModuleRef module, const char *prefix) {
  IR_EACH_FUNCTION (function, module)
    if (LLVMIsDeclaration(function) && ir_name_starts(function, prefix))
      IR_EACH_USE (use, function)
        if (LLVMIsAInstruction(LLVMGetUser(use)))
          return LLVMGetUser(use);
  return NULL;
}

/* Links the first of the files that can be read. A relative path starts from the folder of
 * -lighter-standalone. */
static bool link_first(LLVMModuleRef module, const char *const *files) {
  const char *folder = lt_standalone_folder();
  for (char path[PATH_MAX]; *files; files++) {
    if (**files == '/' && ir_link_library(module, *files))
      return true;
    if (**files != '/' && folder && *folder &&
        snprintf(path, sizeof path, "%s/%s", folder, *files) > 0 && ir_link_library(module, path))
      return true;
  }
  return false;
}

/* AMD's libm chooses its code by these constants. They get the same values as in the device
 * runtime's libm. */
static void define_settings(LLVMModuleRef module) {
  for (LLVMValueRef item = LLVMGetFirstGlobal(module); item; item = LLVMGetNextGlobal(item)) {
    if (!LLVMIsDeclaration(item) || !ir_name_starts(item, "__oclc_"))
      continue;
    unsigned value = ir_name_starts(item, "__oclc_ISA_version")
                         ? 9000
                         : ir_name_starts(item, "__oclc_correctly_rounded");
    LLVMSetInitializer(item, LLVMConstInt(LLVMGlobalGetValueType(item), value, false));
    LLVMSetLinkage(item, LLVMInternalLinkage);
  }
}

void lt_link_vendor_libm(LLVMModuleRef module) {
  bool is_amd = ir_target_of(module) == IR_AMD;
  LLVMValueRef call = first_call(module, is_amd ? "__ocml_" : "__nv_");
  if (!call)
    return;
  if (!link_first(module, is_amd ? amd_files : nvidia_files))
    ir_refuse(call, "this needs %s",
              is_amd ? "AMD's libm: install the package rocm-device-libs, or set ROCM_PATH"
                     : "NVIDIA's libm, but the CUDA toolkit has no libdevice.10.bc");
  else if (is_amd)
    define_settings(module);
}
