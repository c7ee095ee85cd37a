// Repairs the `reduction` clauses for which clang 22 would crash, write invalid IR or combine into
// the wrong variable. Each function below describes one fault.
#include <clang/AST/ASTLambda.h>
#include <clang/AST/Attr.h>
#include <clang/AST/ExprOpenMP.h>

#include "compiler/clang/ast.h"

namespace lighter {
namespace {

// In a generic kernel, clang allocates a team's private copy before it has computed its length, and
// crashes. It takes the type from the variable's first declaration there, so this adds an earlier
// declaration of type char. The thread allocator makes the real copy an ordinary local, as it is in
// any other kernel.
void keepLocal(VarDecl *copy) {
  ASTContext &context = copy->getASTContext();
  copy->setPreviousDecl(VarDecl::Create(context, copy->getDeclContext(), copy->getBeginLoc(),
                                        copy->getLocation(), copy->getIdentifier(), context.CharTy,
                                        nullptr, SC_None));
  copy->addAttr(OMPAllocateDeclAttr::CreateImplicit(context, OMPAllocateDeclAttr::OMPThreadMemAlloc,
                                                    nullptr, nullptr));
}

// In a section on a combined `target` construct, clang assumes that a global has a device copy,
// which does not exist. The kernel gets the global as a parameter, so the section is made to use
// that, as the construct's body does.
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

// Returns (T){index}, which clang does not fold. A missing index is 0.
Expr *unfoldableIndex(ASTContext &context, Expr *index) {
  if (!index)
    index = IntegerLiteral::Create(context, llvm::APInt(context.getIntWidth(context.IntTy), 0),
                                   context.IntTy, {});
  QualType type = index->getType();
  auto *literal = new (context) CompoundLiteralExpr({}, context.getTrivialTypeSourceInfo(type),
                                                    type, VK_LValue, index, false);
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the context owns it
  return implicitCast(context, literal, type, CK_LValueToRValue);
}

// For a GPU, clang writes the combiner in terms of the original and then replaces that address,
// which crashes or misses some uses if it is a constant. So a global gets an index that clang
// cannot fold. A whole variable becomes the first element of an array of one.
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
    section->setLowerBound(unfoldableIndex(context, section->getLowerBound()));
  if (auto *element = dyn_cast<ArraySubscriptExpr>(item))
    element->setRHS(unfoldableIndex(context, element->getRHS()));
  if (!whole || variable->getType()->isReferenceType())
    return item;
  QualType type = item->getType();
  QualType one = context.getConstantArrayType(type, llvm::APInt(1, 1), nullptr, {}, 0);
  Expr *array = implicitCast(context, item, one, CK_NoOp, VK_LValue);
  Expr *pointer =
      implicitCast(context, array, context.getPointerType(type), CK_ArrayToPointerDecay);
  return new (context) ArraySubscriptExpr(pointer, unfoldableIndex(context, nullptr), type,
                                          VK_LValue, OK_Ordinary, item->getEndLoc());
}

// Whether the item is a global that a lambda has captured from a region. In a loop that is not
// outlined, clang forgets that, and reduces into the original. It does not forget for an array
// element.
bool isGlobalCapturedByLambda(OMPExecutableDirective *directive, Expr *item) {
  if (!globalOf(item) || !cast<DeclRefExpr>(item)->refersToEnclosingVariableOrCapture())
    return false;
  DeclContext *function = directive->getInnermostCapturedStmt()->getCapturedDecl();
  while (isa<CapturedDecl>(function))
    function = function->getParent();
  return isLambdaCallOperator(function);
}

// On a CPU, clang also emits code that combines with atomics. For a type wider than a word that
// code calls libatomic, which clang does not link, and for an array of `bool` it is not valid IR.
// If the combiner is anything but a plain assignment, clang takes a lock instead, so this puts the
// combiner in parentheses.
void combineUnderLock(VarDecl *copy, Expr *&combiner) {
  ASTContext &context = copy->getASTContext();
  QualType type = copy->getType().getNonReferenceType(), element = context.getBaseElementType(type);
  bool is_word = element->isScalarType() && !element->isAnyComplexType() &&
                 context.getTypeSize(element) <= context.getTypeSize(context.VoidPtrTy);
  if (isa<BinaryOperator>(combiner) &&
      (!is_word || (element->isBooleanType() && type->isArrayType())))
    combiner = new (context) ParenExpr({}, {}, combiner);
}

} // namespace

void repairReduction(OMPExecutableDirective *directive, OMPReductionClause *clause, bool is_device,
                     bool is_gpu) {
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
    if ((is_gpu || isGlobalCapturedByLambda(directive, item)) &&
        clause->getModifier() != OMPC_REDUCTION_inscan &&
        clause->getModifier() != OMPC_REDUCTION_task && !isOpenMPTaskLoopDirective(kind))
      item = withoutConstantAddress(item);
  }
}

} // namespace lighter
