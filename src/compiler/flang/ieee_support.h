// Corrects what `ieee_arithmetic` says that a GPU supports. Only C++ files can include this header.
#pragma once
#include <flang/Frontend/FrontendAction.h>

// Changes the parse tree in place, if the target is a GPU.
void lt_deny_ieee_features(Fortran::frontend::CompilerInstance &compiler);
