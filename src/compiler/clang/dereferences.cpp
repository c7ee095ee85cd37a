// Rewrites the items of maps and updates that dereference a pointer with `*`.
//
// clang gets `(*pointer).member` wrong, and crashes on `*this`. They become `pointer->member` and
// `this[0]`, which mean the same.
#include "compiler/clang/ast.h"

namespace lighter {
namespace {

using Components = OMPClauseMappableExprCommon::MappableExprComponentList;

// An item's components go from the whole of it to its base: for a.b, first a.b and then a.
void rewriteItem(const ASTContext &context, Components &item) {
  for (size_t i = 1; i < item.size(); i++) {
    auto *member = dyn_cast<MemberExpr>(item[i - 1].getAssociatedExpression());
    auto *object = dyn_cast<UnaryOperator>(item[i].getAssociatedExpression());
    if (!member || !object || member->getBase()->IgnoreParens() != object)
      continue;
    member->setBase(object->getSubExpr());
    member->setArrow(true);
    item.erase(&item[i]);
  }
  if (item.size() < 2 || !isa<CXXThisExpr>(item.back().getAssociatedExpression()))
    return;
  Expr *pointer = item.pop_back_val().getAssociatedExpression();
  auto *object = dyn_cast<UnaryOperator>(item.back().getAssociatedExpression());
  if (!object)
    return;
  Expr *zero = IntegerLiteral::Create(context, llvm::APInt(context.getIntWidth(context.IntTy), 0),
                                      context.IntTy, {});
  item.back() = Components::value_type(
      new (context) ArraySubscriptExpr(pointer, zero, object->getType(), VK_LValue, OK_Ordinary,
                                       object->getEndLoc()),
      nullptr, false);
}

// The components come last in a clause's memory, so it is safe to store fewer than it was allocated
// with.
template <class Clause> void rewriteItems(const ASTContext &context, Clause *clause) {
  llvm::SmallVector<ValueDecl *> variables;
  llvm::SmallVector<Components> items;
  unsigned count = 0;
  for (const auto &list : clause->component_lists()) {
    variables.push_back(const_cast<ValueDecl *>(std::get<0>(list)));
    rewriteItem(context, items.emplace_back(std::get<1>(list)));
    count += static_cast<unsigned>(items.back().size());
  }
  if (count == clause->NumComponents)
    return;
  clause->NumComponents = count;
  clause->setClauseInfo(variables, items);
}

} // namespace

void rewriteDereferences(const ASTContext &context, llvm::ArrayRef<OMPClause *> clauses) {
  for (OMPClause *clause : clauses)
    if (auto *map = dyn_cast_or_null<OMPMapClause>(clause))
      rewriteItems(context, map);
    else if (auto *to = dyn_cast_or_null<OMPToClause>(clause))
      rewriteItems(context, to);
    else if (auto *from = dyn_cast_or_null<OMPFromClause>(clause))
      rewriteItems(context, from);
}

} // namespace lighter
