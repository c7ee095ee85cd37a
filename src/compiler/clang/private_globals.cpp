// Gives nested constructs the private copy of a `declare target` variable.
//
// In a `target` region, clang uses the device's global wherever the innermost construct has no
// clause for the variable, though an outer construct may have made it private. The repair marks
// each such use as referring to a captured variable, and makes each `parallel` in between capture
// it.
#include "compiler/clang/ast.h"

namespace lighter {
namespace {

// Returns the global that a clause's item names or is a part of, or null.
VarDecl *globalIn(Stmt *item) {
  auto *base = cast<Expr>(item)->IgnoreParenImpCasts();
  return isa<ArraySectionExpr, ArraySubscriptExpr>(base) ? globalIn(*base->child_begin())
                                                         : globalOf(base);
}

llvm::SmallVector<VarDecl *> privateGlobalsOf(OMPExecutableDirective *directive) {
  llvm::SmallVector<VarDecl *> globals;
  for (OMPClause *clause : directive->clauses())
    if (isa_and_nonnull<OMPPrivateClause, OMPFirstprivateClause, OMPLastprivateClause,
                        OMPLinearClause, OMPReductionClause>(clause))
      for (Stmt *item : clause->children())
        if (VarDecl *global = globalIn(item);
            global && OMPDeclareTargetDeclAttr::isDeclareTargetDeclaration(global))
          globals.push_back(global->getCanonicalDecl());
  return globals;
}

// A CapturedStmt has no room for another capture, so this returns a new one. It does the same for
// the regions directly inside.
CapturedStmt *withCapture(CapturedStmt *region, VarDecl *global) {
  Stmt *body = region->getCapturedStmt();
  if (auto *inner = dyn_cast<CapturedStmt>(body))
    region->getCapturedDecl()->setBody(body = withCapture(inner, global));
  ASTContext &context = global->getASTContext();
  auto *record = const_cast<RecordDecl *>(region->getCapturedRecordDecl());
  llvm::SmallVector<CapturedStmt::Capture> captures(region->captures());
  llvm::SmallVector<Expr *> values(region->capture_inits());
  if (!region->capturesVariable(global)) {
    SourceLocation where = region->getBeginLoc();
    QualType type = global->getType().getNonReferenceType();
    auto *field = FieldDecl::Create(context, record, where, where, nullptr,
                                    context.getLValueReferenceType(type), nullptr, nullptr, false,
                                    ICIS_NoInit);
    field->setImplicit();
    field->setAccess(AS_private);
    record->addDecl(field);
    captures.emplace_back(where, CapturedStmt::VCK_ByRef, global);
    values.push_back(DeclRefExpr::Create(context, {}, {}, global, true, where, type, VK_LValue));
  }
  return CapturedStmt::Create(context, body, region->getCapturedRegionKind(), captures, values,
                              region->getCapturedDecl(), record);
}

bool redirect(Stmt *code, VarDecl *global);

bool redirectDirective(OMPExecutableDirective *directive, VarDecl *global) {
  OpenMPDirectiveKind kind = directive->getDirectiveKind();
  if (isOpenMPTargetExecutionDirective(kind))
    return false;
  bool is_in_clause = false;
  for (OMPClause *clause : directive->clauses())
    if (clause && !isa<OMPPrivateClause>(clause))
      for (Stmt *part : clause->children())
        is_in_clause |= redirect(part, global);
  if (!directive->hasAssociatedStmt() || llvm::is_contained(privateGlobalsOf(directive), global) ||
      !redirect(directive->getRawStmt(), global))
    return is_in_clause;
  if (isOpenMPTaskingDirective(kind) &&
      !directive->getInnermostCapturedStmt()->capturesVariable(global))
    refuse(global->getASTContext(), directive->getBeginLoc(),
           "clang 22 does not give this task the private '" + global->getName() +
               "'; name it in firstprivate or shared");
  if (isOpenMPParallelDirective(kind) || isOpenMPTeamsDirective(kind))
    directive->Data->setAssociatedStmt(
        withCapture(cast<CapturedStmt>(directive->getAssociatedStmt()), global));
  return true;
}

// Makes the code use the private copy, and returns whether it has any use. A lambda's body may use
// the original.
bool redirect(Stmt *code, VarDecl *global) {
  if (!code || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(code))
    return false;
  if (auto *directive = dyn_cast<OMPExecutableDirective>(code))
    return redirectDirective(directive, global);
  if (declaresSameEntity(globalOf(code), global) && !cast<DeclRefExpr>(code)->isNonOdrUse()) {
    code->DeclRefExprBits.RefersToEnclosingVariableOrCapture = true;
    return true;
  }
  bool is_used = false;
  for (Stmt *part : code->children())
    is_used |= redirect(part, global);
  return is_used;
}

} // namespace

void propagatePrivateGlobals(OMPExecutableDirective *directive) {
  if (directive->hasAssociatedStmt())
    for (VarDecl *global : privateGlobalsOf(directive))
      redirect(directive->getRawStmt(), global);
}

} // namespace lighter
