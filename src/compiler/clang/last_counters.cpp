// Corrects the final value of a collapsed loop's counter, where its bounds depend on an outer
// counter.
//
// clang computes that value from the widest bounds that the outer loop allows. The repair runs the
// loops' headers once more instead, with no body. That happens only if the value is wanted, and the
// optimiser turns the inner loop into a formula.
#include "compiler/clang/ast.h"

namespace lighter {
namespace {

const ValueDecl *variableIn(const Expr *counter) {
  const auto *name = dyn_cast_or_null<DeclRefExpr>(counter);
  return name ? name->getDecl() : nullptr;
}

// Returns the index of the loop that this one's bounds depend on, or -1.
int outerLoopOf(OMPLoopDirective *nest, int loop) {
  const ValueDecl *outer = variableIn(nest->dependent_counters()[loop]);
  for (int i = 0; outer && i < loop; i++)
    if (declaresSameEntity(variableIn(nest->counters()[i]), outer))
      return i;
  return -1;
}

} // namespace

void repairFinalCounters(OMPLoopDirective *nest) {
  if (llvm::none_of(nest->dependent_counters(), variableIn))
    return;
  llvm::SmallVector<ForStmt *> loops;
  OMPLoopBasedDirective::doForAllLoops(nest->getRawStmt(), true, nest->getLoopsNumber(),
                                       [&](unsigned /*depth*/, Stmt *loop) {
                                         loops.push_back(dyn_cast<ForStmt>(loop));
                                         return false;
                                       });
  ASTContext &context = nest->getInnermostCapturedStmt()->getCapturedDecl()->getASTContext();
  for (int inner = 0; inner < static_cast<int>(loops.size()); inner++) {
    if (outerLoopOf(nest, inner) < 0)
      continue;
    Stmt *headers = CompoundStmt::CreateEmpty(context, 0, false);
    for (int i = inner; i >= 0 && loops[i]; i = outerLoopOf(nest, i))
      headers = new (context) ForStmt(context, nest->inits()[i], loops[i]->getCond(), nullptr,
                                      loops[i]->getInc(), headers, {}, {}, {});
    nest->getFinals()[inner] = new (context)
        StmtExpr(CompoundStmt::Create(context, headers, {}, {}, {}), context.VoidTy, {}, {}, 0);
  }
}

} // namespace lighter
