// Applies the mappers of a struct's members, wherever the struct is mapped or updated.
#pragma once
#include <clang/AST/DeclOpenMP.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace lighter {

// Follows a file's declarations, in their order.
struct Mappers {
  void declare(clang::OMPDeclareMapperDecl *mapper);

  // Forgets a block's own mappers, given the size that `defaults` had at its start.
  void leaveBlock(size_t count_before);

  // Repairs the clauses of a construct, or of a mapper. `place` is the function or class it is in.
  void apply(clang::OMPChildren *directive, const clang::DeclContext *place);

  llvm::SmallVector<clang::OMPDeclareMapperDecl *> defaults;
  llvm::SmallPtrSet<clang::OMPChildren *, 1> repaired;
};

// A device never runs a mapper. clang builds it there all the same, and crashes if it uses another.
void dropClauses(clang::OMPDeclareMapperDecl *mapper);

} // namespace lighter
