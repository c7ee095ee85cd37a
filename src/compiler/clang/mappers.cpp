// Finds or creates a mapper for each item of a map or an update, so that the mappers of a struct's
// members apply.
//
// clang does that only in a `map`, for a direct member that is not an array. If a member's member
// has a mapper, it loses the rest of the struct. So a struct that has no mapper gets one here:
//
//     declare mapper(struct state whole) map(whole, whole.vectors, whole.inner)
//
// Each member that it names has a mapper in turn: the user's, or another generated one.
#include "compiler/clang/mappers.h"

#include <clang/AST/DeclCXX.h>
#include <clang/AST/ExprOpenMP.h>

#include "compiler/clang/ast.h"

using namespace lighter;

namespace {

using Components = OMPClauseMappableExprCommon::MappableExprComponentList;

// The items of a map clause that is being built, all of one variable.
struct Items {
  llvm::SmallVector<Expr *> expressions, mappers;
  llvm::SmallVector<Components> components;
};

Expr *referTo(ValueDecl *declaration) {
  return DeclRefExpr::Create(declaration->getASTContext(), {}, {}, declaration, false,
                             declaration->getLocation(), declaration->getType(), VK_LValue);
}

OMPMapClause *makeClause(const ASTContext &context, const Items &items, ValueDecl *variable) {
  llvm::SmallVector<ValueDecl *> variables(items.expressions.size(), variable);
  return OMPMapClause::Create(context, {}, items.expressions, variables, items.components,
                              items.mappers, nullptr, {}, {}, {}, {}, OMPC_MAP_tofrom, false, {});
}

OMPDeclareMapperDecl *mapperIn(Expr *reference) {
  return reference ? cast<OMPDeclareMapperDecl>(cast<DeclRefExpr>(reference)->getDecl()) : nullptr;
}

// Whether clang generated the mapper. It does so for an array of structs, with the same faults.
bool isImplicitMapper(const OMPDeclareMapperDecl *mapper) {
  return mapper->getLocation().isInvalid();
}

// Whether the item is one of the items that clang adds for the members that have mappers.
bool isAddedItem(const Expr *item) {
  while (const auto *member = dyn_cast<MemberExpr>(item))
    item = member->getBase()->IgnoreImpCasts();
  return isa<OpaqueValueExpr>(item);
}

bool isAddedForMembers(const OMPClause *clause) {
  const auto *map = dyn_cast_or_null<OMPMapClause>(clause);
  return map && !map->varlist_empty() && llvm::all_of(map->varlist(), isAddedItem);
}

QualType elementTypeOf(const ASTContext &context, const Expr *item) {
  QualType type = item->getType();
  if (isa<ArraySectionExpr>(item))
    type = ArraySectionExpr::getBaseOriginalType(item);
  return context.getBaseElementType(type.getNonReferenceType());
}

// Finds or makes the mappers for the clauses of one directive.
struct MapperSearch {
  OMPDeclareMapperDecl *declaredFor(QualType type) const {
    const DeclContext *home = type->getAsRecordDecl()->getEnclosingNamespaceContext();
    for (OMPDeclareMapperDecl *mapper : llvm::reverse(declared)) {
      const DeclContext *scope = mapper->getDeclContext();
      if (context.hasSameUnqualifiedType(mapper->getType(), type) &&
          (scope->isFunctionOrMethod() || scope->Encloses(enclosing) || scope->Equals(home)))
        return mapper;
    }
    return nullptr;
  }

  // Returns null if the type needs only its bytes mapped.
  OMPDeclareMapperDecl *mapperFor(QualType type) const {
    if (!type->getAsRecordDecl())
      return nullptr;
    OMPDeclareMapperDecl *mapper = declaredFor(type);
    return mapper ? mapper : forMembersOf(type);
  }

  // `object` is the mapper's variable `whole`, or one of its base classes.
  void addMembers(Items &items, Expr *object, DeclRefExpr *whole) const {
    const RecordDecl *record = object->getType()->getAsRecordDecl()->getDefinition();
    if (!record || record->isUnion())
      return;
    if (const auto *derived = dyn_cast<CXXRecordDecl>(record))
      for (const CXXBaseSpecifier &base : derived->bases()) {
        CXXCastPath path{const_cast<CXXBaseSpecifier *>(&base)};
        addMembers(items,
                   ImplicitCastExpr::Create(context, base.getType(), CK_UncheckedDerivedToBase,
                                            object, &path, VK_LValue, FPOptionsOverride()),
                   whole);
      }
    for (FieldDecl *field : record->fields()) {
      QualType type = field->getType();
      OMPDeclareMapperDecl *mapper =
          type->isIncompleteArrayType() ? nullptr : mapperFor(context.getBaseElementType(type));
      if (!mapper)
        continue;
      Expr *member =
          MemberExpr::CreateImplicit(context, object, false, field, type, VK_LValue, OK_Ordinary);
      items.expressions.push_back(member);
      items.mappers.push_back(referTo(mapper));
      items.components.push_back({Components::value_type(member, field, false),
                                  Components::value_type(whole, whole->getDecl(), false)});
    }
  }

  OMPDeclareMapperDecl *forMembersOf(QualType type) const {
    type = type.getUnqualifiedType();
    SourceLocation where = type->getAsRecordDecl()->getLocation();
    DeclContext *file = context.getTranslationUnitDecl();
    VarDecl *variable = VarDecl::Create(context, file, where, where, &context.Idents.get("whole"),
                                        type, nullptr, SC_None);
    auto *whole = cast<DeclRefExpr>(referTo(variable));
    Items items{{whole}, {nullptr}, {{Components::value_type(whole, variable, false)}}};
    addMembers(items, whole, whole);
    if (items.expressions.size() == 1)
      return nullptr;
    auto *mapper = OMPDeclareMapperDecl::Create(
        context, file, where, &context.Idents.get("members"), type, variable->getDeclName(),
        {makeClause(context, items, variable)}, nullptr);
    variable->setDeclContext(mapper);
    mapper->setMapperVarRef(whole);
    return mapper;
  }

  // clang lists the mappers in the order of the items, but reads them in that of the components,
  // which it sorts by variable. So they are stored back in the components' order.
  template <class Clause> void repair(Clause *clause) {
    llvm::SmallVector<Expr *> mappers;
    for (const auto &list : clause->component_lists()) {
      const Expr *item = std::get<1>(list).front().getAssociatedExpression();
      OMPDeclareMapperDecl *mapper = nullptr;
      for (auto [listed, reference] : llvm::zip(clause->varlist(), clause->mapperlists()))
        if (listed->IgnoreParenImpCasts() == item)
          mapper = mapperIn(reference);
      QualType type = elementTypeOf(context, item);
      if ((!mapper || isImplicitMapper(mapper)) && type->getAsRecordDecl()) {
        const auto *name = dyn_cast<DeclRefExpr>(item);
        bool is_being_mapped = name && isa<OMPDeclareMapperDecl>(name->getDecl()->getDeclContext());
        mapper = is_being_mapped ? forMembersOf(type) : mapperFor(type);
      }
      mappers.push_back(mapper ? referTo(mapper) : nullptr);
    }
    mappers.resize(clause->varlist_size());
    clause->setUDMapperRefs(mappers);
  }

  ASTContext &context;
  const DeclContext *enclosing;
  llvm::ArrayRef<OMPDeclareMapperDecl *> declared;
};

} // namespace

void Mappers::declare(OMPDeclareMapperDecl *mapper) {
  if (mapper->getName() == "default" && !isImplicitMapper(mapper) &&
      !llvm::is_contained(defaults, mapper))
    defaults.push_back(mapper);
}

void Mappers::leaveBlock(size_t count_before) {
  defaults.erase(std::remove_if(defaults.begin() + count_before, defaults.end(),
                                [](const OMPDeclareMapperDecl *mapper) {
                                  return mapper->getDeclContext()->isFunctionOrMethod();
                                }),
                 defaults.end());
}

void Mappers::apply(OMPChildren *directive, const DeclContext *enclosing) {
  if (!repaired.insert(directive).second)
    return;
  ASTContext &context = enclosing->getParentASTContext();
  for (OMPClause *&clause : directive->getClauses())
    if (isAddedForMembers(clause))
      clause = makeClause(context, {}, nullptr);
  MapperSearch search{context, enclosing, defaults};
  for (OMPClause *clause : directive->getClauses())
    if (auto *map = dyn_cast_or_null<OMPMapClause>(clause))
      search.repair(map);
    else if (auto *to = dyn_cast_or_null<OMPToClause>(clause))
      search.repair(to);
    else if (auto *from = dyn_cast_or_null<OMPFromClause>(clause))
      search.repair(from);
  rewriteDereferences(context, directive->getClauses()); // last, as mappers are found by the items
}

void lighter::dropClauses(OMPDeclareMapperDecl *mapper) {
  for (OMPClause *&clause : mapper->Data->getClauses())
    clause = makeClause(mapper->getASTContext(), {}, nullptr);
}
