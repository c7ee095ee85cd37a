// Keeps a collapsed loop nest that is not rectangular from hanging when it has no iterations.
//
// clang counts the iterations of each loop as (upper - lower + step - 1) / step, with the widest
// bounds that the outer loop allows, and multiplies the counts. It tests first that each loop runs
// at all, except for one whose bounds depend on another's counter. If that one is empty, its count
// wraps. So the repair extends the test with "dividend >= step" for each loop, in a type that
// cannot wrap.
#include <clang/AST/DeclOpenMP.h>

#include "compiler/clang/ast.h"

namespace lighter {
namespace {

Expr *binary(ASTContext &context, Expr *left, BinaryOperatorKind kind, Expr *right, QualType type) {
  return BinaryOperator::Create(context, left, right, kind, type, VK_PRValue, OK_Ordinary, {}, {});
}

Expr *withoutIntegerCasts(Expr *value) {
  auto *cast = dyn_cast<ImplicitCastExpr>(value->IgnoreParens());
  return cast && cast->getCastKind() == CK_IntegralCast ? withoutIntegerCasts(cast->getSubExpr())
                                                        : value->IgnoreParens();
}

// Returns the same sum of integers, computed as an __int128.
Expr *widened(ASTContext &context, Expr *value) {
  value = withoutIntegerCasts(value);
  auto *sum = dyn_cast<BinaryOperator>(value);
  if (sum && sum->isAdditiveOp() && sum->getLHS()->getType()->isIntegerType())
    return binary(context, widened(context, sum->getLHS()), sum->getOpcode(),
                  widened(context, sum->getRHS()), context.Int128Ty);
  return implicitCast(context, value, context.Int128Ty, CK_IntegralCast);
}

// Returns `test`, extended to check that no loop is empty. `total` is the product of the counts,
// less 1.
Expr *withCounts(ASTContext &context, Expr *test, Expr *total) {
  total = total->IgnoreParenImpCasts();
  if (auto *name = dyn_cast<DeclRefExpr>(total))
    if (auto *saved = dyn_cast<OMPCapturedExprDecl>(name->getDecl()))
      return withCounts(context, test, saved->getInit());
  auto *operation = dyn_cast<BinaryOperator>(total);
  if (!operation)
    return test;
  if (operation->getOpcode() != BO_Div)
    return withCounts(context, withCounts(context, test, operation->getLHS()), operation->getRHS());
  QualType truth = context.getLogicalOperationType();
  Expr *runs = binary(context, widened(context, operation->getLHS()), BO_GE,
                      widened(context, operation->getRHS()), truth);
  return binary(context, test, BO_LAnd, runs, truth);
}

} // namespace

void skipEmptyNest(OMPLoopDirective *loop) {
  for (Expr *counter : loop->dependent_counters())
    if (counter && loop->getPreCond() && loop->getLastIteration()) {
      ASTContext &context = loop->getInnermostCapturedStmt()->getCapturedDecl()->getASTContext();
      loop->setPreCond(withCounts(context, loop->getPreCond(), loop->getLastIteration()));
      return;
    }
}

} // namespace lighter
