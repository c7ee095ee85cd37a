// Corrects whether a region captures a variable by value or by reference, and refuses the captures
// that cannot be corrected. Each function below describes one of clang 22's faults.
#include <clang/Analysis/Analyses/ExprMutationAnalyzer.h>

#include "compiler/clang/ast.h"

namespace lighter {
namespace {

// Returns the variable that a clause's item names, or null.
const ValueDecl *namedBy(const Expr *item) {
  const auto *name = dyn_cast<DeclRefExpr>(item->IgnoreParenImpCasts());
  return name ? name->getDecl() : nullptr;
}

// Makes the region take the variable's address, if it took its value. Returns whether that changed
// anything.
bool captureByReference(CapturedStmt *region, const ValueDecl *variable) {
  for (auto [capture, field, value] : llvm::zip(
           region->captures(), region->getCapturedRecordDecl()->fields(), region->capture_inits()))
    if (capture.capturesVariableByCopy() && capture.getCapturedVar() == variable) {
      capture.VarAndKind.setInt(CapturedStmt::VCK_ByRef);
      field->setType(field->getASTContext().getLValueReferenceType(field->getType()));
      value = value->IgnoreImpCasts();
      return true;
    }
  return false;
}

// For map(pointer[i].member), clang passes the kernel the pointer's value, but compiles the kernel
// to expect its address. The region now takes the value, unless a map names the pointer itself.
void captureIndexedPointers(OMPExecutableDirective *directive) {
  auto *region = const_cast<CapturedStmt *>(directive->getCapturedStmt(llvm::omp::OMPD_target));
  for (auto [capture, field, value] :
       llvm::zip(region->captures(), region->getCapturedRecordDecl()->fields(),
                 region->capture_inits())) {
    VarDecl *variable = capture.capturesVariable() ? capture.getCapturedVar() : nullptr;
    if (!variable || !value->getType()->isPointerType() ||
        OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(variable))
      continue;
    bool is_indexed = false, is_mapped = false;
    for (const OMPMapClause *clause : directive->getClausesOfKind<OMPMapClause>())
      for (const auto &item : clause->decl_component_lists(variable)) {
        is_mapped |= std::get<1>(item).size() == 1;
        is_indexed |= isa<MemberExpr>(std::get<1>(item).front().getAssociatedExpression());
      }
    if (!is_indexed || is_mapped)
      continue;
    QualType type = value->getType().getUnqualifiedType();
    capture.VarAndKind.setInt(CapturedStmt::VCK_ByCopy);
    field->setType(type);
    value = implicitCast(variable->getASTContext(), value, type, CK_LValueToRValue);
  }
}

// A scalar without a clause is private to the `target` of a `target parallel`, and its threads
// share it. clang gives each thread a copy, which is visible if the region changes the scalar.
void shareChangedScalars(OMPExecutableDirective *directive, OMPFirstprivateClause *clause) {
  auto *region = const_cast<CapturedStmt *>(directive->getCapturedStmt(llvm::omp::OMPD_parallel));
  ExprMutationAnalyzer body(*region->getCapturedStmt(), region->getCapturedDecl()->getASTContext());
  llvm::SmallVector<Expr *> items, copies, values;
  for (auto [item, copy, value] :
       llvm::zip(clause->varlist(), clause->private_copies(), clause->inits())) {
    auto *name = dyn_cast<DeclRefExpr>(item);
    if (name && body.isMutated(name->getDecl()) && captureByReference(region, name->getDecl()))
      continue;
    items.push_back(item);
    copies.push_back(copy);
    values.push_back(value);
  }
  clause->NumVars = static_cast<unsigned>(items.size());
  clause->setVarRefs(items);
  clause->setPrivateCopies(copies);
  clause->setInits(values);
}

// If a reduction inside a combined `target` names a `declare target` scalar, clang passes the inner
// regions its value, and combines into that copy. They get its address instead.
void shareDeclareTargetScalars(OMPExecutableDirective *directive) {
  const CapturedStmt *target = directive->getCapturedStmt(llvm::omp::OMPD_target);
  for (auto *region = const_cast<CapturedStmt *>(target);
       region != directive->getInnermostCapturedStmt();) {
    region = cast<CapturedStmt>(region->getCapturedStmt());
    for (const CapturedStmt::Capture &capture : region->captures())
      if (capture.capturesVariableByCopy() &&
          OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(capture.getCapturedVar()))
        captureByReference(region, capture.getCapturedVar());
  }
}

// On a combined `target` construct, `lastprivate` and `linear` map their variables both ways. clang
// passes a scalar's value, so the final value is lost. The repair captures it by reference, which
// without a clause is mapped both ways. A linear pointer stays a value, since only then is it
// translated to a device address.
template <class Clause> void returnLastValues(OMPExecutableDirective *directive) {
  for (const Clause *clause : directive->getClausesOfKind<Clause>())
    for (const Expr *item : clause->varlist()) {
      const ValueDecl *variable = namedBy(item);
      if (!variable || (isa<OMPLinearClause>(clause) && item->getType()->isPointerType()) ||
          variable->getASTContext().getLangOpts().OpenMP < 50)
        continue;
      for (Stmt *region = directive->getAssociatedStmt(); isa<CapturedStmt>(region);
           region = cast<CapturedStmt>(region)->getCapturedStmt())
        captureByReference(cast<CapturedStmt>(region), variable);
    }
}

// For a variable that is both `firstprivate` and `lastprivate`, clang gives the kernel its own
// copy, and the last value never leaves it.
void refuseFirstAndLast(const OMPExecutableDirective *target) {
  for (const auto *first : target->getClausesOfKind<OMPFirstprivateClause>())
    for (const auto *last : target->getClausesOfKind<OMPLastprivateClause>())
      for (const Expr *item : last->varlist())
        if (const ValueDecl *variable = namedBy(item);
            variable && llvm::is_contained(llvm::map_range(first->varlist(), namedBy), variable))
          refuse(variable->getASTContext(), item->getExprLoc(),
                 "clang 22 loses the last value of '" + variable->getName() +
                     "'; map it on a `target` of its own, and put both clauses on the loop inside");
}

void refuseUncaptured(const Stmt *step, const CapturedStmt *region) {
  if (!step || isa<UnaryExprOrTypeTraitExpr>(step))
    return;
  for (const Stmt *part : step->children())
    refuseUncaptured(part, region);
  const auto *name = dyn_cast<DeclRefExpr>(step);
  const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  if (variable && variable->hasLocalStorage() && !name->isNonOdrUse() &&
      !variable->isUsableInConstantExpressions(variable->getASTContext()) &&
      !region->capturesVariable(variable))
    refuse(variable->getASTContext(), name->getLocation(),
           "clang 22 does not give this region the step '" + variable->getName() +
               "'; put `linear` on a separate `for` or `simd` inside it");
}

} // namespace

void refuseUncapturedSteps(const OMPLoopDirective *loop) {
  OpenMPDirectiveKind kind = loop->getDirectiveKind();
  if (isOpenMPParallelDirective(kind) || isOpenMPTargetExecutionDirective(kind))
    for (const auto *clause : loop->getClausesOfKind<OMPLinearClause>())
      if (const auto *calculation = cast_or_null<BinaryOperator>(clause->getCalcStep()))
        refuseUncaptured(calculation->getRHS(), loop->getInnermostCapturedStmt());
}

void repairTargetCaptures(OMPExecutableDirective *target) {
  for (OMPClause *clause : target->clauses())
    if (auto *privates = dyn_cast_or_null<OMPFirstprivateClause>(clause))
      if (isa<OMPTargetParallelDirective>(target) && privates->isImplicit())
        shareChangedScalars(target, privates);
  shareDeclareTargetScalars(target);
  captureIndexedPointers(target);
  refuseFirstAndLast(target);
  returnLastValues<OMPLastprivateClause>(target);
  returnLastValues<OMPLinearClause>(target);
}

// With -g, clang passes the byte behind a `bool &` to a function that takes a bit, which is not
// valid IR. The region gets a byte instead.
void captureBoolsAsBytes(const CapturedStmt *region) {
  for (auto [capture, field] :
       llvm::zip(region->captures(), region->getCapturedRecordDecl()->fields()))
    if (capture.capturesVariableByCopy() && field->getType()->isBooleanType() &&
        capture.getCapturedVar()->getType()->isReferenceType())
      field->setType(field->getASTContext().UnsignedCharTy);
}

} // namespace lighter
