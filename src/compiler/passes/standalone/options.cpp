// Registers the options of options.h with LLVM.
#include <llvm/Support/CommandLine.h>

extern "C" {
#include "compiler/passes/standalone/options.h"
}

namespace {
// NOLINTBEGIN(bugprone-throwing-static-initialization,cert-err58-cpp)
llvm::cl::opt<std::string> folder("lighter-standalone");
llvm::cl::opt<bool> changesProcessor("lighter-change-processor");
// NOLINTEND(bugprone-throwing-static-initialization,cert-err58-cpp)
} // namespace

const char *lt_standalone_folder() { return folder.getNumOccurrences() ? folder.c_str() : nullptr; }

bool lt_standalone_changes_processor() { return changesProcessor; }
