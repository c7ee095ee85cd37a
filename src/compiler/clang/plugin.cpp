// Lets clang 22 compile reductions of arrays and sections of run-time length for GPUs. Its faults
// come before there is any IR, and its plugin interface is C++ only. The pass "lighter-reductions"
// does the rest.
//
// clang keeps what a target supports private, so this is built with -fno-access-control.
#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>

using namespace clang;

namespace {

// In a generic kernel, clang allocates a team's private copy before it has computed its length, and
// crashes. It goes by the variable's first declaration there, so that becomes one of a byte. The
// allocator for threads makes the real copy an ordinary local, as it is in any other kernel.
void keepLocal(VarDecl *copy) {
  ASTContext &context = copy->getASTContext();
  copy->setPreviousDecl(VarDecl::Create(context, copy->getDeclContext(), copy->getBeginLoc(),
                                        copy->getLocation(), copy->getIdentifier(), context.CharTy,
                                        nullptr, SC_None));
  copy->addAttr(OMPAllocateDeclAttr::CreateImplicit(context, OMPAllocateDeclAttr::OMPThreadMemAlloc,
                                                    nullptr, nullptr));
}

struct TeamCopies : ASTConsumer, DynamicRecursiveASTVisitor {
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      TraverseDecl(declaration);
    return true;
  }

  void HandleInlineFunctionDefinition(FunctionDecl *function) override { TraverseDecl(function); }

  bool VisitOMPExecutableDirective(OMPExecutableDirective *directive) override {
    if (!isOpenMPTeamsDirective(directive->getDirectiveKind()))
      return true;
    for (const auto *clause : directive->getClausesOfKind<OMPReductionClause>())
      for (const Expr *item : clause->privates()) // null in a template
        if (const auto *reference = dyn_cast_or_null<DeclRefExpr>(item)) {
          auto *copy = const_cast<VarDecl *>(cast<VarDecl>(reference->getDecl()));
          if (copy->getType()->isVariablyModifiedType() && !copy->getPreviousDecl())
            keepLocal(copy);
        }
    return true;
  }
};

struct Action : PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> & /*arguments*/) override {
    return compiler.getLangOpts().OpenMPIsTargetDevice && compiler.getTarget().getTriple().isGPU();
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef /*file*/) override {
    compiler.getTarget().VLASupported = true; // clang denies it of NVIDIA, whose back end has them
    return std::make_unique<TeamCopies>();
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization, cert-err58-cpp): how plugins register
const FrontendPluginRegistry::Add<Action> registered("lighter", "");

} // namespace
