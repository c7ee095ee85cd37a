// Registers the passes of pipeline.c with LLVM, whose plugin interface is C++ only. It also turns
// off or constrains the LLVM passes that miscompile device code.
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>
#include <llvm/Support/CommandLine.h>

extern "C" {
#include "compiler/passes/barriers/loop_headers.h"
#include "compiler/passes/pipeline.h"
}

using namespace llvm;

namespace {

// Whether the module that this thread is optimising is a device's. Each stage's passes set it.
thread_local bool isDeviceCode;

// Sets an LLVM option, unless the user has set it with -mllvm.
void setOption(StringRef name, StringRef value) {
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  if (option && !option->getNumOccurrences())
    option->addOccurrence(0, option->ArgStr, value);
}

// Avoids the faults of AMD's back end that no IR pass can predict. The options apply to the whole
// process, which builds for only one target.
void avoidAmdBackEndFaults() {
  // The SDWA peephole folds the extraction of a byte or a half into the instruction that uses it.
  // The result is illegal for a select from a uniform word, which the back end makes to index a
  // small array.
  setOption("amdgpu-sdwa-peephole", "false");
  // Spilled scalars live in the lanes of vector registers. If a loop is the first to use such a
  // register, the -O0 register allocator loses it at each iteration, and with it the loop's lane
  // masks.
  setOption("optimize-regalloc", "true");
  // MachineCSE reuses a comparison from a loop's last iteration, which lacks the lanes that left
  // the loop earlier.
  setOption("disable-machine-cse", "true");
  // Without MachineCSE, the peephole pass meets copies of 64-bit constants, and truncates them to
  // 32 bits.
  setOption("disable-peephole", "true");
}

struct Pass : PassInfoMixin<Pass> {
  explicit Pass(const lt_pass *row) : entry(row) {}
  static bool isRequired() { return true; } // at -O0 too

  PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
    isDeviceCode = lt_is_device_code(wrap(&module));
    if (module.getTargetTriple().isAMDGCN())
      avoidAmdBackEndFaults();
    if (!lt_pass_applies(entry, wrap(&module)))
      return PreservedAnalyses::all();
    if (!lt_pass_run(entry, wrap(&module)))
      module.getContext().emitError("Lighter cannot build this code for the device");
    return PreservedAnalyses::none();
  }

  const lt_pass *entry;
};

void addStage(PassBuilder &builder, ModulePassManager &passes, lt_stage stage,
              OptimizationLevel level) {
  for (const lt_pass *entry = lt_pipeline(stage); entry->name; entry++)
    if (entry->run)
      passes.addPass(Pass(entry));
    else if (level.getSpeedupLevel() >= entry->min_level)
      cantFail(builder.parsePassPipeline(passes, entry->name));
}

// Lets `opt -passes=NAME` run one pass.
bool addByName(StringRef name, ModulePassManager &passes,
               ArrayRef<PassBuilder::PipelineElement> /*inner*/) {
  const lt_pass *entry = lt_pass_named(name.str().c_str());
  if (entry)
    passes.addPass(Pass(entry));
  return entry;
}

// Skips the LLVM passes that miscompile device code, and pins loop headers during SimplifyCFG.
void avoidPassFaults(PassInstrumentationCallbacks &callbacks) {
  callbacks.registerShouldRunOptionalPassCallback([](StringRef pass, const Any & /*code*/) {
    return !isDeviceCode || !lt_miscompiles_device_code(pass.str().c_str());
  });
  callbacks.registerBeforeNonSkippedPassCallback([](StringRef pass, const Any &code) {
    if (isDeviceCode && pass == "SimplifyCFGPass")
      lt_pin_loop_headers(wrap(any_cast<const Function *>(code)));
  });
  callbacks.registerAfterPassCallback(
      [](StringRef pass, const Any &code, const PreservedAnalyses & /*kept*/) {
        if (isDeviceCode && pass == "SimplifyCFGPass")
          lt_unpin_loop_headers(wrap(any_cast<const Function *>(code)));
      });
}

void registerPasses(PassBuilder &builder) {
  if (PassInstrumentationCallbacks *callbacks = builder.getPassInstrumentationCallbacks())
    avoidPassFaults(*callbacks);
  builder.registerPipelineParsingCallback(addByName);
  builder.registerPipelineStartEPCallback([&](ModulePassManager &passes, OptimizationLevel level) {
    addStage(builder, passes, LT_STAGE_COMPILE, level);
  });
  builder.registerOptimizerLastEPCallback(
      [&](ModulePassManager &passes, OptimizationLevel level, ThinOrFullLTOPhase phase) {
        if (phase == ThinOrFullLTOPhase::None)
          addStage(builder, passes, LT_STAGE_EMIT, level);
      });
  builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&](ModulePassManager &passes, OptimizationLevel level) {
        addStage(builder, passes, LT_STAGE_LINK, level);
      });
  builder.registerFullLinkTimeOptimizationLastEPCallback(
      [&](ModulePassManager &passes, OptimizationLevel level) {
        addStage(builder, passes, LT_STAGE_EMIT, level);
      });
}

} // namespace

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Lighter", LIGHTER_VERSION, registerPasses};
}
