// Lets flang outline a task for AMD.
//
// LLVM passes a task's variables in a struct on the stack, and then looks for that struct's alloca
// among the arguments of a temporary call. On AMD the argument is a cast of the alloca, and LLVM
// crashes. The plugin interposes the function that does the outlining, and removes the cast first.
// LLVM only copies the struct into the task, and then erases the call.
#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm/Frontend/OpenMP/OMPIRBuilder.h>

namespace llvm {

__attribute__((visibility("default"))) void OpenMPIRBuilder::finalize(Function *Fn) {
  for (OutlineInfo &region : OutlineInfos)
    if (M.getTargetTriple().isAMDGPU() && region.EntryBB->getName().starts_with("task.alloca"))
      region.PostOutlineCB = [make_task = std::move(region.PostOutlineCB)](Function &body) {
        LLVMValueRef call = wrap(body.user_back());
        for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
          if (LLVMValueRef address = LLVMIsAAddrSpaceCastInst(LLVMGetOperand(call, i)))
            LLVMSetOperand(call, i, LLVMGetOperand(address, 0));
        make_task(body);
      };
  void *real = dlsym(RTLD_NEXT, "_ZN4llvm15OpenMPIRBuilder8finalizeEPNS_8FunctionE");
  reinterpret_cast<void (*)(OpenMPIRBuilder *, Function *)>(real)(this, Fn);
}

} // namespace llvm
