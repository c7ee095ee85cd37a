// Filters what LLVM reports about a device's code. It changes no code, and is C++ because llvm-c
// cannot reach a compiler's own handler.
//
// - "loop not vectorized" is dropped. The host's compiler has already reported it, with the source
//   line, and a GPU has no use for vectors.
// - clang 22's linker for NVIDIA prints errors, and then links what is left and reports success.
//   There, the first error ends the process.
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/Signals.h>

extern "C" {
#include "compiler/passes/common/ir.h"
#include "compiler/passes/passes.h"
}

using namespace llvm;

namespace {

struct Filter : DiagnosticHandler {
  Filter(std::unique_ptr<DiagnosticHandler> handler, bool stops)
      : inner(std::move(handler)), stopsAtError(stops) {}

  bool isAboutVectors(const DiagnosticInfo &info) const {
    const auto *remark = dyn_cast<DiagnosticInfoOptimizationBase>(&info);
    return remark && !inner->isAnyRemarkEnabled("loop-vectorize") &&
           StringRef(remark->getMsg()).starts_with("loop not vectorized");
  }

  bool handleDiagnostics(const DiagnosticInfo &info) override {
    bool isHandled = isAboutVectors(info) || inner->handleDiagnostics(info);
    if (isHandled && stopsAtError && info.getSeverity() == DS_Error) {
      sys::RunInterruptHandlers(); // removes unfinished files
      std::_Exit(EXIT_FAILURE);
    }
    return isHandled;
  }

  bool isAnalysisRemarkEnabled(StringRef pass) const override {
    return inner->isAnalysisRemarkEnabled(pass);
  }
  bool isMissedOptRemarkEnabled(StringRef pass) const override {
    return inner->isMissedOptRemarkEnabled(pass);
  }
  bool isPassedOptRemarkEnabled(StringRef pass) const override {
    return inner->isPassedOptRemarkEnabled(pass);
  }
  bool isAnyRemarkEnabled() const override { return inner->isAnyRemarkEnabled(); }

  std::unique_ptr<DiagnosticHandler> inner;
  bool stopsAtError;
};

void install(LLVMModuleRef module, bool stopsAtError) {
  LLVMContext &context = *unwrap(LLVMGetModuleContext(module));
  context.setDiagnosticHandler(
      std::make_unique<Filter>(context.getDiagnosticHandler(), stopsAtError), true);
}

} // namespace

void lt_filter_diagnostics(LLVMModuleRef module) { install(module, false); }

void lt_filter_link_diagnostics(LLVMModuleRef module) {
  install(module, ir_target_of(module) == IR_NVIDIA);
}
