// Registers the passes of pipeline.c with LLVM, whose plugin interface is C++ only.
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

// A user's own -mllvm stands.
void setOption(StringRef name, StringRef value) {
  cl::Option *option = cl::getRegisteredOptions().lookup(name);
  if (option && !option->getNumOccurrences())
    option->addOccurrence(0, option->ArgStr, value);
}

// Keeps AMD's back end from the faults that no pass here could see coming. The options hold
// for the whole process, which builds for one target.
void restrainAmdBackEnd() {
  // This folds the taking of a byte or a half into the instruction that uses it. For a select from
  // a word that all threads share, as the back end makes to index a small array, that is illegal.
  setOption("amdgpu-sdwa-peephole", "false");
  // Spilled scalars live in the lanes of vector registers. If a loop is the first to use such a
  // register, the allocator of -O0 loses it at each iteration, and with it the loop's masks of
  // lanes.
  setOption("optimize-regalloc", "true");
  // This reuses a comparison from a loop's last iteration, which lacks the lanes that left before.
  setOption("disable-machine-cse", "true");
  // Without that pass, this one meets copies of 64-bit constants, and cuts those to 32 bits.
  setOption("disable-peephole", "true");
}

struct Pass : PassInfoMixin<Pass> {
  explicit Pass(const lt_pass *row) : entry(row) {}
  static bool isRequired() { return true; } // at -O0 too

  PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
    isDeviceCode = lt_is_device_code(wrap(&module));
    if (module.getTargetTriple().isAMDGCN())
      restrainAmdBackEnd();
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
    else if (level.getSpeedupLevel() >= entry->least_level)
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

// Keeps LLVM's own passes from their faults.
void restrainPasses(PassInstrumentationCallbacks &callbacks) {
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
    restrainPasses(*callbacks);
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
