// Keeps the first assignments of a `block` from being dropped when they assign to an associate
// name.
//
// flang's parser reads `p(i) = ...` after declarations as a statement function. A later check
// corrects that for arrays, but not for the names that `associate`, `select type` and `select rank`
// introduce, so such an assignment is silently dropped. This repair turns each statement function
// in such a `block` into an assignment before names are resolved. That is safe because the standard
// allows no statement function in a `block`.
#include "compiler/flang/parse_tree.h"

#include <flang/Frontend/CompilerInstance.h>
#include <flang/Parser/parsing.h>

using namespace Fortran::parser;

namespace {

template <class Node>
constexpr bool introduces_associate_names =
    std::is_same_v<Node, AssociateConstruct> || std::is_same_v<Node, SelectTypeConstruct> ||
    std::is_same_v<Node, SelectRankConstruct>;

template <class Node>
constexpr bool holds_no_block =
    std::is_same_v<Node, SpecificationPart> || std::is_base_of_v<OmpDirectiveSpecification, Node> ||
    std::is_same_v<Node, AccClauseList> || std::is_same_v<Node, Expr> ||
    std::is_same_v<Node, Designator> || std::is_same_v<Node, Variable>;

void move_assignments(BlockConstruct &construct) {
  using Misread = Statement<Fortran::common::Indirection<StmtFunctionStmt>>;
  auto &declarations =
      std::get<std::list<DeclarationConstruct>>(std::get<BlockSpecificationPart>(construct.t).v.t);
  auto &body = std::get<Block>(construct.t);
  auto start = body.begin();
  declarations.remove_if([&](DeclarationConstruct &declaration) {
    auto *misread = std::get_if<Misread>(&declaration.u);
    if (!misread)
      return false;
    Statement<ActionStmt> assignment = misread->statement.value().ConvertToAssignment();
    assignment.source = misread->source;
    assignment.label = misread->label;
    body.insert(start, ExecutionPartConstruct{ExecutableConstruct{std::move(assignment)}});
    return true;
  });
}

// flang's own tree walker would be instantiated for every kind of expression, which takes a minute
// to compile. This walker does not descend into expressions, declarations or clauses.
struct Walk {
  bool has_associations;

  template <class... Nodes> void operator()(std::tuple<Nodes...> &parts) const {
    std::apply([this](auto &...part) { ((*this)(part), ...); }, parts);
  }
  template <class... Nodes> void operator()(std::variant<Nodes...> &node) const {
    std::visit(*this, node);
  }
  template <class Node> void operator()(std::list<Node> &nodes) const {
    std::for_each(nodes.begin(), nodes.end(), *this);
  }
  template <class Node> void operator()(std::optional<Node> &node) const {
    if (node)
      (*this)(*node);
  }
  template <class Node> void operator()(Fortran::common::Indirection<Node> &node) const {
    (*this)(node.value());
  }
  void operator()(BlockConstruct &construct) const {
    if (has_associations)
      move_assignments(construct);
    (*this)(std::get<Block>(construct.t));
  }
  template <class Node> void operator()(Node &node) const {
    Walk inner{has_associations || introduces_associate_names<Node>};
    if constexpr (holds_no_block<Node>)
      return;
    else if constexpr (TupleTrait<Node>)
      inner(node.t);
    else if constexpr (UnionTrait<Node>)
      inner(node.u);
    else if constexpr (WrapperTrait<Node>)
      inner(node.v);
  }
};

} // namespace

bool lt_repair_parse_tree(Fortran::frontend::CompilerInstance &compiler) {
  std::optional<Program> &program = compiler.getParsing().parseTree();
  Walk{false}(program);
  return program.has_value();
}
