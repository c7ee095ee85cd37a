// Declares a repair that works on flang's parse tree. Only C++ files can include this header.
#pragma once
#include <flang/Frontend/FrontendAction.h>

// Repairs the parse tree in place. Returns false if the file has not been parsed yet.
bool lt_repair_parse_tree(Fortran::frontend::CompilerInstance &compiler);
