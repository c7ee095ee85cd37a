// Repairs OpenMP constructs in clang 22's syntax tree, where clang would refuse them, crash, lose a
// variable or write invalid IR before any pass can run.
//
// clang's plugin interface is C++ only. It keeps some of what changes here private, so this is
// built with -fno-access-control.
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

#include "compiler/clang/mappers.h"
#include "compiler/clang/ast.h"

using namespace lighter;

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

// In a section on a combined `target` construct, clang takes a global to be the device's own, which
// does not exist. The kernel has it as a parameter, as the construct's body does.
void useCaptures(Stmt *part, const CapturedStmt *body) {
  if (!part || isa<UnaryExprOrTypeTraitExpr>(part))
    return;
  for (Stmt *inner : part->children())
    useCaptures(inner, body);
  VarDecl *variable = globalOf(part);
  if (variable && !OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(variable) &&
      body->capturesVariable(variable))
    part->DeclRefExprBits.RefersToEnclosingVariableOrCapture = true;
}

// (T){index}, which clang does not fold. A missing index is 0.
Expr *unfolded(ASTContext &context, Expr *index) {
  if (!index)
    index = IntegerLiteral::Create(context, llvm::APInt(context.getIntWidth(context.IntTy), 0),
                                   context.IntTy, {});
  QualType type = index->getType();
  auto *literal = new (context) CompoundLiteralExpr({}, context.getTrivialTypeSourceInfo(type),
                                                    type, VK_LValue, index, false);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the context owns it
  return converted(context, literal, type, CK_LValueToRValue);
}

// For a GPU, clang writes the combiner in terms of the original and then replaces that address,
// which crashes or misses some uses if it is a constant. So a global gets an index that is not one.
// A whole variable becomes the first element of an array of one.
Expr *withoutConstantAddress(Expr *item) {
  Expr *whole = item, *base = item->IgnoreParenImpCasts();
  for (; isa<ArraySectionExpr, ArraySubscriptExpr>(base);
       base = cast<Expr>(*base->child_begin())->IgnoreParenImpCasts())
    whole = nullptr;
  VarDecl *variable = globalOf(base);
  if (!variable)
    return item;
  ASTContext &context = variable->getASTContext();
  if (auto *section = dyn_cast<ArraySectionExpr>(item))
    section->setLowerBound(unfolded(context, section->getLowerBound()));
  if (auto *element = dyn_cast<ArraySubscriptExpr>(item))
    element->setRHS(unfolded(context, element->getRHS()));
  if (!whole || variable->getType()->isReferenceType())
    return item;
  QualType type = item->getType();
  QualType one = context.getConstantArrayType(type, llvm::APInt(1, 1), nullptr, {}, 0);
  Expr *array = converted(context, item, one, CK_NoOp, VK_LValue);
  Expr *pointer = converted(context, array, context.getPointerType(type), CK_ArrayToPointerDecay);
  return new (context) ArraySubscriptExpr(pointer, unfolded(context, nullptr), type, VK_LValue,
                                          OK_Ordinary, item->getEndLoc());
}

// Whether the item is a global that a lambda has captured from a region. In a loop that is not
// outlined, clang forgets that, and reduces into the original. It does not for an array's element.
bool isLambdasGlobal(OMPExecutableDirective *directive, Expr *item) {
  if (!globalOf(item) || !cast<DeclRefExpr>(item)->refersToEnclosingVariableOrCapture())
    return false;
  DeclContext *function = directive->getInnermostCapturedStmt()->getCapturedDecl();
  while (isa<CapturedDecl>(function))
    function = function->getParent();
  return isLambdaCallOperator(function);
}

// On a CPU, clang offers libomp a way to combine with atomics. For more than a word that calls
// libatomic, which clang does not link, and for an array of `bool` it is not valid IR. If the
// combiner is anything but a plain assignment, clang takes a lock instead.
void combineUnderLock(VarDecl *copy, Expr *&combiner) {
  ASTContext &context = copy->getASTContext();
  QualType type = copy->getType().getNonReferenceType(), element = context.getBaseElementType(type);
  bool is_word = element->isScalarType() && !element->isAnyComplexType() &&
                 context.getTypeSize(element) <= context.getTypeSize(context.VoidPtrTy);
  if (isa<BinaryOperator>(combiner) &&
      (!is_word || (element->isBooleanType() && type->isArrayType())))
    combiner = new (context) ParenExpr({}, {}, combiner);
}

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

// clang forgets a lambda's captures while it writes a `taskloop` there, and crashes. A `taskgroup`
// looks them up first, so the loop gets one round it. With `nogroup`, its tasks only end sooner.
Stmt *groupedInLambda(Stmt *statement) {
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

// For a GPU, clang never makes an allocator that has traits, and crashes where the region names it.
void refuseOwnAllocators(const OMPUsesAllocatorsClause *clause) {
  for (unsigned i = 0; i < clause->getNumberOfAllocators(); i++)
    if (OMPUsesAllocatorsClause::Data item = clause->getAllocatorData(i); item.AllocatorTraits)
      refuse(cast<DeclRefExpr>(item.Allocator->IgnoreImpCasts())->getDecl()->getASTContext(),
             clause->getBeginLoc(),
             "clang 22 cannot make an allocator with traits for a GPU; call omp_init_allocator "
             "inside the region");
}

// Between `declare target` directives, a lambda or a region may name only the device's globals.
// clang holds any template that is first used there to the same rule, and refuses the constants of
// the standard library. So such a template is instantiated as it would be outside the directives.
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

// clang knows some clauses of OpenMP 6.0 by name alone. It reports one without moving past it, and
// so never ends.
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

void watchParser(CompilerInstance &compiler) {
  DiagnosticsEngine &reports = compiler.getDiagnostics();
  DiagnosticConsumer *printer = reports.getClient();
  auto watcher = std::make_unique<StuckParser>(compiler.getASTContext());
  reports.setClient(reports.ownsClient()
                        ? new ChainedDiagnosticConsumer(reports.takeClient(), std::move(watcher))
                        : new ChainedDiagnosticConsumer(printer, std::move(watcher)));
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

  // Templates stay as they are. Each instance arrives as a declaration of its own.
  bool TraverseDecl(Decl *declaration) override {
    if (!declaration || declaration->isTemplated())
      return true;
    unsigned before = linked_uses;
    llvm::SaveAndRestore outer(place, declaration->getDeclContext());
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
      passOnPrivateGlobals(directive);
    for (OMPClause *clause : directive->clauses())
      if (auto *reduction = dyn_cast_or_null<OMPReductionClause>(clause))
        if (repaired.insert(clause).second)
          repair(directive, reduction);
    if (auto *loop = dyn_cast<OMPLoopDirective>(directive)) {
      skipEmptyNest(loop);
      recountDependentLoops(loop);
      refuseLostSteps(loop);
    }
    if (is_gpu)
      llvm::for_each(directive->getClausesOfKind<OMPUsesAllocatorsClause>(), refuseOwnAllocators);
    if (isOpenMPTargetExecutionDirective(directive->getDirectiveKind()) &&
        directive->hasAssociatedStmt())
      repairCaptures(directive);
    if (!is_device && directive->Data)
      mappers.apply(directive->Data, place);
    return true;
  }

  // An instance of a class template arrives only here.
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
      mappers.apply(mapper->Data, place);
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
        part = groupedInLambda(part);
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
    linked_uses += variable && isLinked(variable);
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
    captureFlagsAsBytes(region);
    return true;
  }

  void repair(OMPExecutableDirective *directive, OMPReductionClause *clause) const {
    OpenMPDirectiveKind kind = directive->getDirectiveKind();
    for (auto [item, copy, combiner] :
         llvm::zip(clause->varlist(), clause->privates(), clause->reduction_ops())) {
      if (!copy) // after an error
        continue;
      if (is_device && isOpenMPTargetExecutionDirective(kind))
        useCaptures(item, directive->getInnermostCapturedStmt());
      auto *variable = cast<VarDecl>(cast<DeclRefExpr>(copy)->getDecl());
      if (!is_gpu && combiner)
        combineUnderLock(variable, combiner);
      if (is_gpu && isOpenMPTeamsDirective(kind) && variable->getType()->isVariablyModifiedType())
        keepLocal(variable);
      if ((is_gpu || isLambdasGlobal(directive, item)) &&
          clause->getModifier() != OMPC_REDUCTION_inscan &&
          clause->getModifier() != OMPC_REDUCTION_task && !isOpenMPTaskLoopDirective(kind))
        item = withoutConstantAddress(item);
    }
  }

  bool is_device, is_gpu, is_in_directive = false, is_in_parallel = false;
  unsigned linked_uses = 0;
  DeclContext *place = nullptr; // of the innermost declaration that is being visited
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
    compiler.getTarget().VLASupported = true; // clang denies it of NVIDIA, whose back end has them
    watchParser(compiler);
    return std::make_unique<Repairs>(compiler);
  }
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization, cert-err58-cpp): how plugins register
const FrontendPluginRegistry::Add<Action> registered("lighter", "");

} // namespace
