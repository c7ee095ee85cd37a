// For C++ only.
#pragma once
#include <flang/Frontend/FrontendAction.h>

// Repairs what flang's parser made of a file. False if the file has not been parsed yet.
bool lt_repair_parse_tree(Fortran::frontend::CompilerInstance &compiler);
