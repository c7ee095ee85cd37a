// Keeps clang from treating the address of a global as a constant inside a region.
//
// A region that maps a global or makes it private has it at another address. clang follows that
// where the region names the global, but folds the original's address into whatever is initialised
// from it: a reference, the range of a `for`, a const pointer, or an array or struct of pointers.
// The region then uses the wrong copy, or does not link. The repair makes those initialisers
// non-constant, which costs nothing once the optimiser has run.
#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/Support/SaveAndRestore.h>

#include "compiler/clang/ast.h"

namespace lighter {
namespace {

// Whether the expression names a global that a region or a device has at a different address. Such
// a global is called "moved" here.
bool isMovedGlobal(Stmt *expression) {
  return globalOf(expression) && !cast<DeclRefExpr>(expression)->isNonOdrUse() &&
         (cast<DeclRefExpr>(expression)->refersToEnclosingVariableOrCapture() ||
          isDeclareTargetLink(globalOf(expression)));
}

// Returns the global that a local reference or const pointer is known to point to, or null.
const VarDecl *foldedGlobal(const VarDecl *local) {
  QualType type = local->getType();
  bool is_fixed = type->isReferenceType() || (type->isPointerType() && type.isConstQualified());
  if (!is_fixed || !local->hasLocalStorage() || isa<ParmVarDecl>(local) || !local->getInit() ||
      local->getInit()->isValueDependent())
    return nullptr;
  const APValue *value = local->evaluateValue();
  if (!value || !value->isLValue())
    return nullptr;
  const auto *variable =
      dyn_cast_or_null<VarDecl>(value->getLValueBase().dyn_cast<const ValueDecl *>());
  return variable && variable->hasGlobalStorage() ? variable : nullptr;
}

// Returns (~(size_t)&global, global), of which clang cannot evaluate the first half.
Expr *withoutKnownAddress(Expr *global) {
  ASTContext &context = globalOf(global)->getASTContext();
  Expr *address =
      UnaryOperator::Create(context, global, UO_AddrOf, context.getPointerType(global->getType()),
                            VK_PRValue, OK_Ordinary, {}, false, {});
  Expr *number = implicitCast(context, address, context.getSizeType(), CK_PointerToIntegral);
  Expr *unknown = UnaryOperator::Create(context, number, UO_Not, number->getType(), VK_PRValue,
                                        OK_Ordinary, {}, false, {});
  return BinaryOperator::Create(context, unknown, global, BO_Comma, global->getType(), VK_LValue,
                                OK_Ordinary, {}, {});
}

// Whether the program may change a global that devices do not have a copy of.
bool isHostVariable(const VarDecl *global) {
  return !global->getType().isConstant(global->getASTContext()) &&
         !OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(global);
}

// clang never folds a weak variable, so the local becomes weak, unless clang may need its value in
// a constant expression. `global` is what it points to.
void keepUnfolded(VarDecl *local, const VarDecl *global) {
  ASTContext &context = local->getASTContext();
  if (!local->isWeak() && !(local->isUsableInConstantExpressions(context) &&
                            global->isUsableInConstantExpressions(context)))
    local->addAttr(WeakAttr::CreateImplicit(context));
}

struct Walk {
  void visit(Stmt *statement) {
    if (!statement || isa<ConstantExpr, UnaryExprOrTypeTraitExpr>(statement))
      return;
    if (auto *directive = dyn_cast<OMPExecutableDirective>(statement))
      visitDirective(directive);
    else if (auto *lambda = dyn_cast<LambdaExpr>(statement))
      visitLambda(lambda);
    else if (auto *use = dyn_cast<DeclRefExpr>(statement))
      visitUse(use);
    else if (auto *declarations = dyn_cast<DeclStmt>(statement))
      llvm::for_each(declarations->decls(), [&](Decl *each) { visitDeclaration(each); });
    else
      visitParts(statement);
  }

  void visitParts(Stmt *statement) {
    llvm::SaveAndRestore outer(is_in_aggregate, is_in_aggregate || isa<InitListExpr>(statement));
    for (Stmt *&part : statement->children()) {
      visit(part);
      if (is_in_aggregate && isMovedGlobal(part))
        part = withoutKnownAddress(cast<Expr>(part));
    }
  }

  void visitDirective(OMPExecutableDirective *directive) {
    for (OMPClause *clause : directive->clauses())
      llvm::for_each(clause->children(), [&](Stmt *part) { visit(part); });
    if (!directive->hasAssociatedStmt())
      return;
    bool is_target = isOpenMPTargetExecutionDirective(directive->getDirectiveKind());
    llvm::SaveAndRestore outer_target(is_in_target, is_in_target || is_target);
    llvm::SaveAndRestore outer_scope(scope, is_target ? directive : scope);
    llvm::SaveAndRestore outer_task(
        is_in_task, is_in_task || (is_in_target && isa<OMPTaskDirective>(directive)));
    visit(directive->getRawStmt());
  }

  void visitLambda(LambdaExpr *lambda) {
    llvm::for_each(lambda->capture_inits(), [&](Expr *value) { visit(value); });
    llvm::SaveAndRestore<Stmt *> outer_scope(scope, lambda);
    llvm::SaveAndRestore outer_aggregate(is_in_aggregate, false);
    if (!lambda->isGenericLambda())
      visit(lambda->getBody());
  }

  void visitDeclaration(Decl *declaration) {
    auto *local = dyn_cast<VarDecl>(declaration);
    if (!local)
      return;
    if (local->hasGlobalStorage()) {
      if (is_in_target)
        statics.insert(local);
      return;
    }
    unsigned before = moved_uses;
    llvm::SaveAndRestore outer(is_in_aggregate,
                               local->getType()->isArrayType() || local->getType()->isRecordType());
    visit(local->getInit());
    if (moved_uses != before) {
      moved[local] = scope;
      local->setConstexpr(false);
      if (const VarDecl *global = foldedGlobal(local)) // even if nothing uses the local
        keepUnfolded(local, global);
    }
    if (auto *whole = dyn_cast<DecompositionDecl>(local))
      llvm::for_each(whole->bindings(), [&](BindingDecl *name) { visit(name->getBinding()); });
  }

  // clang captures no global for a `task`, unless a clause there names it.
  void refuseInTask(DeclRefExpr *use) const {
    const VarDecl *global = globalOf(use);
    if (is_in_task && global && !use->isNonOdrUse() && !isMovedGlobal(use) &&
        isHostVariable(global) && !statics.contains(global) && !global->getTLSKind())
      refuse(global->getASTContext(), use->getLocation(),
             "clang 22 does not give this task the region's '" + global->getName() +
                 "'; add shared(" + global->getName() + ") to the task");
  }

  void visitUse(DeclRefExpr *use) {
    refuseInTask(use);
    auto *local = dyn_cast<VarDecl>(use->getDecl());
    bool is_moved = local && moved.contains(local);
    moved_uses += is_moved || isMovedGlobal(use);
    const VarDecl *global = local && (is_moved || is_in_target) ? foldedGlobal(local) : nullptr;
    if (!global || use->isNonOdrUse() == NOUR_Unevaluated)
      return;
    ASTContext &context = local->getASTContext();
    keepUnfolded(local, global);
    if (use->isNonOdrUse() != NOUR_Constant)
      return;
    if (is_moved && moved[local] == scope)
      use->DeclRefExprBits.NonOdrUseReason = NOUR_None;
    else if (is_moved ? !global->getType().isConstant(context) : isHostVariable(global))
      refuse(context, use->getLocation(),
             "clang 22 does not capture '" + local->getName() + "', and would use the original '" +
                 global->getName() + "' instead of the region's; name '" + global->getName() +
                 "' itself here");
  }

  Stmt *scope = nullptr; // The `target` or lambda around this code. It captures no constant.
  bool is_in_target = false;
  bool is_in_task = false;      // In a task that is in a `target`
  bool is_in_aggregate = false; // In the initialiser of an array or a struct
  // The locals that were initialised from a moved global or from each other, with their scopes.
  llvm::DenseMap<const VarDecl *, Stmt *> moved;
  unsigned moved_uses = 0;
  llvm::SmallPtrSet<const VarDecl *, 1> statics; // Declared inside a `target`
};

} // namespace

bool isDeclareTargetLink(const VarDecl *variable) {
  return OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(variable) ==
         OMPDeclareTargetDeclAttr::MT_Link;
}

void keepAddressesUnfolded(Stmt *code) { Walk().visit(code); }

} // namespace lighter
