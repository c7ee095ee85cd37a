// The clang plugin, which repairs OpenMP constructs in clang 22's syntax tree where clang would
// reject them, crash, lose a variable or write invalid IR before any pass can run. This file walks
// each declaration, applies the repairs of ast.h and mappers.h, and holds the smallest ones itself.
//
// clang's plugin interface is C++ only. Some of the members that the repairs change are private, so
// the plugin is built with -fno-access-control.
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/ExprOpenMP.h>
#include <clang/AST/StmtOpenMP.h>
#include <clang/Basic/DiagnosticParse.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/Frontend/ChainedDiagnosticConsumer.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendPluginRegistry.h>
#include <clang/Sema/Sema.h>
#include <clang/Sema/SemaConsumer.h>
#include <clang/Sema/SemaOpenMP.h>
#include <clang/Sema/TemplateInstCallback.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/clang/ast.h"
#include "compiler/clang/mappers.h"

using namespace lighter;

namespace {

// On a GPU, clang makes a local that has an allocator into one variable for all threads. Without
// the allocator it is an ordinary local. Outside `parallel`, the team's allocator keeps its
// meaning, since that is how code asks for shared memory.
void dropAllocator(VarDecl *variable, bool is_in_parallel) {
  auto *allocate = variable->getAttr<OMPAllocateDeclAttr>();
  if (!allocate || !variable->hasLocalStorage() ||
      allocate->getAllocatorType() == OMPAllocateDeclAttr::OMPThreadMemAlloc ||
      (allocate->getAllocatorType() == OMPAllocateDeclAttr::OMPPTeamMemAlloc && !is_in_parallel))
    return;
  if (allocate->getAlignment())
    variable->addAttr(
        AlignedAttr::CreateImplicit(variable->getASTContext(), true, allocate->getAlignment()));
  variable->dropAttr<OMPAllocateDeclAttr>();
}

// On a GPU, clang puts a private copy in memory that it has set aside for the original, which may
// be the original itself, or have only the size of a pointer. The copy becomes an ordinary local.
void unlinkCopy(VarDecl *copy) { copy->dropAttr<OMPReferencedVarAttr>(); }

// clang forgets a lambda's captures while it emits a `taskloop` there, and crashes. A `taskgroup`
// looks them up first, so the loop is wrapped in one. With `nogroup`, the only effect is that its
// tasks finish sooner.
Stmt *wrapTaskloopInLambda(Stmt *statement) {
  auto *loop = dyn_cast_or_null<OMPLoopDirective>(statement);
  if (!loop || !isOpenMPTaskLoopDirective(loop->getDirectiveKind()) ||
      isOpenMPParallelDirective(loop->getDirectiveKind()))
    return statement;
  CapturedStmt *region = loop->getInnermostCapturedStmt();
  DeclContext *function = region->getCapturedDecl()->getParent();
  if (!isLambdaCallOperator(function))
    return statement;
  llvm::SmallVector<CapturedStmt::Capture> captures;
  for (const LambdaCapture &capture : cast<CXXMethodDecl>(function)->getParent()->captures())
    if (capture.capturesVariable() && isa<VarDecl>(capture.getCapturedVar()))
      captures.emplace_back(capture.getLocation(), CapturedStmt::VCK_ByRef,
                            cast<VarDecl>(capture.getCapturedVar()));
  ASTContext &context = function->getParentASTContext();
  CapturedDecl *declaration = CapturedDecl::Create(context, function, 0);
  declaration->setBody(loop);
  llvm::SmallVector<Expr *> no_values(captures.size());
  Stmt *body = CapturedStmt::Create(context, loop, CR_OpenMP, captures, no_values, declaration,
                                    const_cast<RecordDecl *>(region->getCapturedRecordDecl()));
  return OMPTaskgroupDirective::Create(context, loop->getBeginLoc(), loop->getEndLoc(), {}, body,
                                       nullptr);
}

// For a GPU, clang never creates an allocator that has traits, and crashes where the region names
// it.
void refuseAllocatorsWithTraits(const OMPUsesAllocatorsClause *clause) {
  for (unsigned i = 0; i < clause->getNumberOfAllocators(); i++)
    if (OMPUsesAllocatorsClause::Data item = clause->getAllocatorData(i); item.AllocatorTraits)
      refuse(cast<DeclRefExpr>(item.Allocator->IgnoreImpCasts())->getDecl()->getASTContext(),
             clause->getBeginLoc(),
             "clang 22 cannot make an allocator with traits for a GPU; call omp_init_allocator "
             "inside the region");
}

// Between `declare target` directives, a lambda or a region may name only the device's globals.
// clang applies the same rule to any template that is first used there, and rejects the constants
// of the standard library. So such a template is instantiated as it would be outside the
// directives.
struct OutsideDeclareTarget : TemplateInstantiationCallback {
  void initialize(const Sema & /*sema*/) override {}
  void finalize(const Sema & /*sema*/) override {}

  void atTemplateBegin(const Sema &sema, const Sema::CodeSynthesisContext & /*what*/) override {
    auto &state = const_cast<Sema &>(sema);
    if (depth++ == 0 && (state.getCurLambda(true) || state.getCurCapturedRegion()))
      state.OpenMP().DeclareTargetNesting.swap(directives);
  }

  void atTemplateEnd(const Sema &sema, const Sema::CodeSynthesisContext & /*what*/) override {
    if (--depth == 0 && !directives.empty())
      const_cast<Sema &>(sema).OpenMP().DeclareTargetNesting.swap(directives);
  }

  decltype(SemaOpenMP::DeclareTargetNesting) directives;
  unsigned depth = 0;
};

// clang knows some clauses of OpenMP 6.0 by name alone. Its parser reports one without moving past
// it, and so loops for ever. This stops the compiler when the same error repeats.
struct StuckParser : DiagnosticConsumer {
  explicit StuckParser(const ASTContext &tree) : context(tree) {}

  void HandleDiagnostic(DiagnosticsEngine::Level /*level*/, const Diagnostic &report) override {
    if (report.getID() != diag::err_omp_unexpected_clause)
      return;
    if (report.getLocation() == last)
      refuse(context, last, "clang 22 does not implement this clause; write the code without it");
    last = report.getLocation();
  }

  const ASTContext &context;
  SourceLocation last;
};

void detectStuckParser(CompilerInstance &compiler) {
  DiagnosticsEngine &reports = compiler.getDiagnostics();
  DiagnosticConsumer *printer = reports.getClient();
  auto detector = std::make_unique<StuckParser>(compiler.getASTContext());
  reports.setClient(reports.ownsClient()
                        ? new ChainedDiagnosticConsumer(reports.takeClient(), std::move(detector))
                        : new ChainedDiagnosticConsumer(printer, std::move(detector)));
}

struct Repairs : SemaConsumer, DynamicRecursiveASTVisitor {
  explicit Repairs(CompilerInstance &compiler)
      : is_device(compiler.getLangOpts().OpenMPIsTargetDevice),
        is_gpu(compiler.getTarget().getTriple().isGPU()) {}

  void InitializeSema(Sema &sema) override {
    sema.TemplateInstCallbacks.push_back(std::make_unique<OutsideDeclareTarget>());
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      TraverseDecl(declaration);
    return true;
  }

  void HandleInlineFunctionDefinition(FunctionDecl *function) override { TraverseDecl(function); }

  // Templates stay as they are. Each instantiation arrives as a declaration of its own.
  bool TraverseDecl(Decl *declaration) override {
    if (!declaration || declaration->isTemplated())
      return true;
    unsigned before = linked_uses;
    llvm::SaveAndRestore outer(enclosing, declaration->getDeclContext());
    DynamicRecursiveASTVisitor::TraverseDecl(declaration);
    if (linked_uses != before && isa<FunctionDecl>(declaration))
      keepAddressesUnfolded(declaration->getBody());
    return true;
  }

  bool TraverseLambdaExpr(LambdaExpr *lambda) override {
    return lambda->isGenericLambda() || DynamicRecursiveASTVisitor::TraverseLambdaExpr(lambda);
  }

  bool VisitOMPExecutableDirective(OMPExecutableDirective *directive) override {
    if (privatised.insert(directive).second)
      propagatePrivateGlobals(directive);
    for (OMPClause *clause : directive->clauses())
      if (auto *reduction = dyn_cast_or_null<OMPReductionClause>(clause))
        if (repaired.insert(clause).second)
          repairReduction(directive, reduction, is_device, is_gpu);
    if (auto *loop = dyn_cast<OMPLoopDirective>(directive)) {
      skipEmptyNest(loop);
      repairFinalCounters(loop);
      refuseUncapturedSteps(loop);
      if (is_gpu)
        repairStaticSchedule(loop);
    }
    if (is_gpu)
      llvm::for_each(directive->getClausesOfKind<OMPUsesAllocatorsClause>(),
                     refuseAllocatorsWithTraits);
    if (isOpenMPTargetExecutionDirective(directive->getDirectiveKind()) &&
        directive->hasAssociatedStmt())
      repairTargetCaptures(directive);
    if (!is_device && directive->Data)
      mappers.apply(directive->Data, enclosing);
    return true;
  }

  // An instantiation of a class template arrives only here.
  void HandleTagDeclDefinition(TagDecl *type) override {
    for (Decl *member : type->decls())
      if (auto *mapper = dyn_cast<OMPDeclareMapperDecl>(member))
        TraverseDecl(mapper);
  }

  bool VisitOMPDeclareMapperDecl(OMPDeclareMapperDecl *mapper) override {
    mappers.declare(mapper);
    if (is_device)
      dropClauses(mapper);
    else
      mappers.apply(mapper->Data, enclosing);
    return true;
  }

  bool TraverseCompoundStmt(CompoundStmt *block) override {
    size_t before = mappers.defaults.size();
    DynamicRecursiveASTVisitor::TraverseCompoundStmt(block);
    mappers.leaveBlock(before);
    return true;
  }

  bool VisitStmt(Stmt *statement) override {
    if (!isa<Expr, DeclStmt>(statement))
      for (Stmt *&part : statement->children())
        part = wrapTaskloopInLambda(part);
    return true;
  }

  bool TraverseStmt(Stmt *statement) override {
    auto *directive = dyn_cast_or_null<OMPExecutableDirective>(statement);
    if (directive && !is_in_directive)
      keepAddressesUnfolded(directive);
    llvm::SaveAndRestore outer_directive(is_in_directive, is_in_directive || directive);
    llvm::SaveAndRestore outer(
        is_in_parallel,
        is_in_parallel || (directive && isOpenMPParallelDirective(directive->getDirectiveKind())));
    return DynamicRecursiveASTVisitor::TraverseStmt(statement);
  }

  // A clause's private copy is reached only through a reference to it.
  bool VisitDeclRefExpr(DeclRefExpr *reference) override {
    auto *variable = dyn_cast<VarDecl>(reference->getDecl());
    linked_uses += variable && isDeclareTargetLink(variable);
    if (variable && is_gpu) {
      dropAllocator(variable, is_in_parallel && !is_team_variable.contains(variable));
      unlinkCopy(variable);
    }
    return true;
  }

  bool VisitVarDecl(VarDecl *variable) override {
    if (!is_in_parallel && variable->hasAttr<OMPAllocateDeclAttr>())
      is_team_variable.insert(variable);
    return true;
  }

  bool VisitCapturedStmt(CapturedStmt *region) override {
    captureBoolsAsBytes(region);
    return true;
  }

  bool is_device, is_gpu, is_in_directive = false, is_in_parallel = false;
  unsigned linked_uses = 0;
  DeclContext *enclosing = nullptr; // the context of the declaration being visited
  Mappers mappers;
  llvm::SmallPtrSet<VarDecl *, 1> is_team_variable;
  llvm::SmallPtrSet<OMPClause *, 1> repaired;
  llvm::SmallPtrSet<OMPExecutableDirective *, 1> privatised;
};

struct Action : PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> & /*arguments*/) override {
    return compiler.getLangOpts().OpenMP;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &compiler,
                                                 StringRef /*file*/) override {
    compiler.getTarget().VLASupported = true; // clang says no for NVIDIA, but the back end can
    detectStuckParser(compiler);
    return std::make_unique<Repairs>(compiler);
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization, cert-err58-cpp): how plugins register
const FrontendPluginRegistry::Add<Action> registered("lighter", "");

} // namespace
