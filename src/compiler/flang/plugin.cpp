// Registers actions with flang, whose plugin interface is C++ only. Each is one of flang's own,
// with the edits of edits.c between the lowering to HLFIR and all that follows.
//
// flang keeps the two halves of its action private, so this is built with -fno-access-control.
#include <flang/Frontend/FrontendPluginRegistry.h>

extern "C" {
#include "compiler/flang/edits.h"
}

using namespace Fortran::frontend;

namespace {

template <class Action> struct Edited : Action {
  void executeAction() override {
    if (!lt_edit_module({this->mlirModule->getOperation()}))
      exit(1);
    CodeGenAction::executeAction();
    if (lt_edit_saw_errors())
      exit(1);
  }
};

// A plugin's action has to be of this class, so it runs the real one.
template <class Action> struct PluginAction : PluginParseTreeAction {
  bool beginSourceFileAction() override { return true; }

  void executeAction() override {
    Edited<Action> action;
    if (!action.beginSourceFile(getInstance(), getCurrentInput()))
      exit(1);
    llvm::cantFail(action.execute());
    action.endSourceFile();
  }
};

template <class Action> using Add = FrontendPluginRegistry::Add<PluginAction<Action>>;

// Each is named after the option that it replaces.
// NOLINTBEGIN(bugprone-throwing-static-initialization, cert-err58-cpp): this is how plugins
// register
const Add<EmitHLFIRAction> hlfir("lighter-emit-hlfir", "");
const Add<EmitLLVMAction> text("lighter-emit-llvm", "");
const Add<EmitLLVMBitcodeAction> bitcode("lighter-emit-llvm-bc", "");
const Add<EmitAssemblyAction> assembly("lighter-S", "");
const Add<EmitObjAction> object("lighter-emit-obj", "");
// NOLINTEND(bugprone-throwing-static-initialization, cert-err58-cpp)

} // namespace
