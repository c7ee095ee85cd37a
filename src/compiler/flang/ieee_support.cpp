// flang answers `ieee_support_flag` and its relatives as it compiles, and says yes for a GPU. But a
// GPU has no exception flags, cannot halt on an exception, and is accurate only in rounding to
// nearest. flang folds these calls in its semantic checks, so they are replaced with `.false.` in
// the parse tree.
#include "compiler/flang/ieee_support.h"

#include <flang/Frontend/CompilerInstance.h>
#include <flang/Parser/parse-tree-visitor.h>
#include <flang/Parser/parsing.h>

using namespace Fortran::parser;

namespace {

struct Inquiries {
  std::map<std::string, std::string> original_names; // of what `use` statements rename

  template <class Node> bool Pre(Node &) { return true; }
  template <class Node> void Post(Node &) {}

  void Post(Rename::Names &names) {
    original_names[std::get<0>(names.t).ToString()] = std::get<1>(names.t).ToString();
  }

  bool is_denied(const Expr &call, const Name &function) const {
    auto renamed = original_names.find(function.ToString());
    std::string name = renamed == original_names.end() ? function.ToString() : renamed->second;
    if (name == "ieee_support_rounding")
      return call.source.ToString().find("ieee_nearest") == std::string::npos;
    return name == "ieee_support_flag" || name == "ieee_support_halting" ||
           name == "ieee_support_standard";
  }

  void Post(Expr &expression) {
    auto *call = std::get_if<Fortran::common::Indirection<FunctionReference>>(&expression.u);
    const Name *function =
        call ? std::get_if<Name>(&std::get<ProcedureDesignator>(call->value().v.t).u) : nullptr;
    if (function && is_denied(expression, *function))
      expression.u = LiteralConstant{LogicalLiteralConstant{false, std::optional<KindParam>{}}};
  }
};

} // namespace

void lt_deny_ieee_features(Fortran::frontend::CompilerInstance &compiler) {
  Inquiries inquiries;
  if (compiler.getTargetMachine().getTargetTriple().isGPU())
    Walk(compiler.getParsing().parseTree(), inquiries);
}
