/* Names the locks of flang's `critical` constructs as clang does on a GPU.
 *
 * flang uses the host's name, ".gomp_critical_user_NAME.var", and ptxas cannot read a name with a
 * dot. With clang's "_gomp_critical_user_NAME$var", C and Fortran constructs of one name also share
 * their lock. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"

void lt_rename_critical_locks(LLVMModuleRef module) {
  for (LLVMValueRef lock = LLVMGetFirstGlobal(module); lock; lock = LLVMGetNextGlobal(lock)) {
    if (!ir_name_starts(lock, ".gomp_critical_user_"))
      continue;
    size_t length = strlen(ir_name(lock));
    char *name = ir_allocate(length + 1, 1);
    for (size_t i = 0; i < length; i++)
      name[i] = (char)(ir_name(lock)[i] != '.' ? ir_name(lock)[i] : i ? '$' : '_');
    LLVMSetValueName2(lock, name, length);
    free(name);
  }
}
