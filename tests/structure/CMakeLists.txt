# What must stay as it is: the released interface, and the direction of the layers.
if(PYTHON AND CLANG_22 AND LLVM_NM_22)
  lighter_test(structure.layers
    COMMAND "${PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/layers.py" "${PROJECT_SOURCE_DIR}/src")
  lighter_test(structure.calls COMMAND "${PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/calls.py"
    "${PROJECT_BINARY_DIR}" "${PROJECT_SOURCE_DIR}/src" "${LLVM_NM_22}")
  lighter_test(structure.interface COMMAND "${PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/interface.py"
    "${CLANG_22}" "${PROJECT_BINARY_DIR}")
else()
  lighter_skip(structure "it needs python3, clang 22 and llvm-nm")
endif()
