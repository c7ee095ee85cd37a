// Lets flang outline a task for AMD.
//
// LLVM passes a task's variables in a struct on the stack, and then looks for that struct's alloca
// among the arguments of a temporary call. On AMD the argument is a cast of the alloca, and LLVM
// crashes. The plugin interposes the function that does the outlining, and removes the cast first.
// LLVM only copies the struct into the task, and then erases the call.
#include <dlfcn.h>
#include <llvm/Frontend/OpenMP/OMPIRBuilder.h>

namespace llvm {

__attribute__((visibility("default"))) void OpenMPIRBuilder::finalize(Function *only) {
  for (OutlineInfo &region : OutlineInfos)
    if (M.getTargetTriple().isAMDGPU() && region.EntryBB->getName().starts_with("task.alloca"))
      region.PostOutlineCB = [make_task = std::move(region.PostOutlineCB)](Function &body) {
        for (Use &argument : cast<CallInst>(body.user_back())->args())
          if (auto *address = dyn_cast<AddrSpaceCastInst>(argument))
            argument.set(address->getPointerOperand());
        make_task(body);
      };
  void *real = dlsym(RTLD_NEXT, "_ZN4llvm15OpenMPIRBuilder8finalizeEPNS_8FunctionE");
  reinterpret_cast<void (*)(OpenMPIRBuilder *, Function *)>(real)(this, only);
}

} // namespace llvm
