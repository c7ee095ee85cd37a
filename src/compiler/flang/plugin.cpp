// Connects the edits of edits.c to flang, whose plugin interface is C++ only. Each action
// registered here runs one of flang's own, with the edits inserted after the lowering to HLFIR.
// Where flang has no hook, the plugin, which is preloaded, interposes a function of MLIR or LLVM
// that flang calls at that point.
//
// flang keeps the two halves of its action private, so this file is built with -fno-access-control.
#include <dlfcn.h>
#include <flang/Frontend/FrontendPluginRegistry.h>
#include <flang/Parser/provenance.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <mlir/IR/Builders.h>

#include "compiler/flang/ieee_support.h"
#include "compiler/flang/parse_tree.h"

extern "C" {
#include "compiler/flang/edits.h"
#include "compiler/flang/hlfir/source.h"
#include "compiler/flang/translation.h"
}

using namespace Fortran::frontend;

namespace {

CodeGenAction *running_action;
bool is_parsed, is_lowered;

// flang allows `real(10)` for AMD but not for NVIDIA, where it therefore cannot read the module
// `ieee_arithmetic`, or any host code that uses that kind. So until the source has been lowered,
// NVIDIA's triple keeps its text but reports AMD as its architecture. This changes none of flang's
// other semantic checks.
llvm::Target::TargetMachineCtorTy make_nvidia_machine;
llvm::TargetMachine *nvidia; // null for other targets

template <class... Arguments> llvm::TargetMachine *record_nvidia_machine(Arguments... arguments) {
  return nvidia = make_nvidia_machine(arguments...);
}

void set_nvidia_architecture(llvm::Triple::ArchType architecture) {
  if (nvidia)
    nvidia->TargetTriple.Arch = architecture;
}

void intercept_nvidia_machine() {
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(llvm::Triple("nvptx64"), error);
  if (!target)
    return;
  make_nvidia_machine = target->TargetMachineCtorFn;
  llvm::TargetRegistry::RegisterTargetMachine(*const_cast<llvm::Target *>(target),
                                              record_nvidia_machine);
}

MlirStringRef source_text() {
  auto source = getAllCooked(running_action->getInstance()).cooked_.front().AsCharBlock();
  return {source.begin(), source.size()};
}

hlfir_line source_line(const char *character) {
  auto range = getAllCooked(running_action->getInstance()).GetSourcePositionRange({character, 1});
  return range ? hlfir_line{range->first.path->c_str(), range->first.line} : hlfir_line{"", 0};
}

void run_edits(lt_edit_stage stage) {
  if (!lt_edit_module({running_action->mlirModule->getOperation()}, stage))
    exit(1);
}

void repair_debug_information() {
  running_action->generateLLVMIR();
  if (!running_action->llvmModule)
    exit(1);
  llvm::Module &module = *running_action->llvmModule;
  // With -g1 flang still describes a kernel's variables, and LLVM crashes on those descriptions.
  if (llvm::any_of(module.debug_compile_units(), [](llvm::DICompileUnit *unit) {
        return unit->getEmissionKind() == llvm::DICompileUnit::LineTablesOnly;
      }))
    llvm::stripNonLineTableDebugInfo(module);
  // ptxas does not optimise code that has debug information, unless that is line directives alone.
  // flang has no option to ask for those.
  if (nvidia && nvidia->getOptLevel() != llvm::CodeGenOptLevel::None)
    for (llvm::DICompileUnit *unit : module.debug_compile_units())
      unit->EmissionKind = llvm::DICompileUnit::DebugDirectivesOnly;
}

// A plugin's action must derive from PluginParseTreeAction, so this wrapper runs the real action.
template <class Action> struct PluginAction : PluginParseTreeAction {
  PluginAction() { intercept_nvidia_machine(); }

  bool beginSourceFileAction() override { return true; }

  void executeAction() override {
    Action action;
    running_action = &action;
    hlfir_source_set_reader({source_text, source_line});
    set_nvidia_architecture(llvm::Triple::amdgcn);
    if (!action.beginSourceFile(getInstance(), getCurrentInput()))
      exit(1);
    run_edits(LT_EDIT_LATE);
    if (!std::is_same_v<Action, EmitHLFIRAction>)
      repair_debug_information();
    llvm::cantFail(action.execute());
    if (lt_edit_saw_errors())
      exit(1);
    action.endSourceFile();
    running_action = nullptr;
  }
};

template <class Action> using Add = FrontendPluginRegistry::Add<PluginAction<Action>>;

// Each action is named after the option of flang's that it replaces.
// NOLINTBEGIN(bugprone-throwing-static-initialization, cert-err58-cpp): how plugins register
const Add<EmitHLFIRAction> hlfir("lighter-emit-hlfir", "");
const Add<EmitLLVMAction> text("lighter-emit-llvm", "");
const Add<EmitLLVMBitcodeAction> bitcode("lighter-emit-llvm-bc", "");
const Add<EmitAssemblyAction> assembly("lighter-S", "");
const Add<EmitObjAction> object("lighter-emit-obj", "");
// NOLINTEND(bugprone-throwing-static-initialization, cert-err58-cpp)

} // namespace

// flang has no hook between lowering a file and verifying the result, and some faults fail that
// verification. It does call this MLIR function between the two, so the early edits run here.
namespace mlir {
class PassManager;
__attribute__((visibility("default"))) LogicalResult
applyPassManagerCLOptions(PassManager &passes) {
  if (running_action && !std::exchange(is_lowered, true)) {
    set_nvidia_architecture(llvm::Triple::nvptx64);
    run_edits(LT_EDIT_EARLY);
  }
  void *real = dlsym(RTLD_NEXT, "_ZN4mlir25applyPassManagerCLOptionsERNS_11PassManagerE");
  return reinterpret_cast<decltype(&applyPassManagerCLOptions)>(real)(passes);
}

// flang lowers `private` and `firstprivate` on `target` only with an experimental option, which
// breaks its semantic checks. It creates the module after the checks and before the lowering, so
// the option is set here.
__attribute__((visibility("default"))) ModuleOp ModuleOp::create(Location location,
                                                                 std::optional<StringRef> name) {
  const char *option = "enable-delayed-privatization-staging";
  if (running_action && !is_lowered)
    llvm::cl::getRegisteredOptions()[option]->addOccurrence(0, option, "true");
  void *real =
      dlsym(RTLD_NEXT, "_ZN4mlir8ModuleOp6createENS_8LocationESt8optionalIN4llvm9StringRefEE");
  return reinterpret_cast<ModuleOp (*)(Location, std::optional<StringRef>)>(real)(location, name);
}

// flang creates every operation through this function.
__attribute__((visibility("default"))) Operation *OpBuilder::create(const OperationState &state) {
  static void *real = dlsym(RTLD_NEXT, "_ZN4mlir9OpBuilder6createERKNS_14OperationStateE");
  Operation *made =
      reinterpret_cast<Operation *(*)(OpBuilder *, const OperationState &)>(real)(this, state);
  if (running_action && !is_lowered && made->getBlock() &&
      state.name.getStringRef() == "hlfir.declare")
    lt_edit_private_bounds({made});
  return made;
}

// Hides the GPU from flang while it lowers certain reductions: see
// edits/reductions/reduced_arrays.c. The struct has the layout of MLIR's interface class, whose
// first member is the operation.
namespace omp {
struct OffloadModuleInterface {
  __attribute__((visibility("default"))) bool getIsGPU();
  MlirOperation module;
};

bool OffloadModuleInterface::getIsGPU() {
  if (running_action && !is_lowered && lt_is_lowering_reduced_array(module))
    return false;
  void *real = dlsym(RTLD_NEXT, "_ZN4mlir3omp22OffloadModuleInterface8getIsGPUEv");
  return reinterpret_cast<bool (*)(OffloadModuleInterface *)>(real)(this);
}
} // namespace omp
} // namespace mlir

namespace llvm {
// flang has no hook between parsing a file and its semantic checks either, but it calls this
// function between the two.
__attribute__((visibility("default"))) std::string sys::getDefaultTargetTriple() {
  if (running_action && !is_parsed && running_action->instance) {
    is_parsed = lt_repair_parse_tree(*running_action->instance);
    if (is_parsed)
      lt_deny_ieee_features(*running_action->instance);
  }
  void *real = dlsym(RTLD_NEXT, "_ZN4llvm3sys22getDefaultTargetTripleB5cxx11Ev");
  return reinterpret_cast<decltype(&getDefaultTargetTriple)>(real)();
}

// MLIR calls this at the end of its translation to LLVM IR, and gives up if the module is invalid.
__attribute__((visibility("default"))) bool verifyModule(const Module &module, raw_ostream *errors,
                                                         bool *has_bad_debug_information) {
  if (running_action && !running_action->llvmModule)
    lt_repair_translation(wrap(&module));
  void *real = dlsym(RTLD_NEXT, "_ZN4llvm12verifyModuleERKNS_6ModuleEPNS_11raw_ostreamEPb");
  return reinterpret_cast<decltype(&verifyModule)>(real)(module, errors, has_bad_debug_information);
}
} // namespace llvm
