# Builds Lighter, and when it is the top-level project also its examples and, on request, its tests.

cmake_minimum_required(VERSION 3.18...3.25)
project(Lighter VERSION 0.1.0 LANGUAGES C)

option(LIGHTER_TESTS "Build the tests (needs cmocka)" OFF)
option(LIGHTER_WERROR "Treat compiler warnings as errors" OFF)
set(LIGHTER_DEPS "${PROJECT_SOURCE_DIR}/.deps" CACHE PATH "Where scripts/setup unpacks tools")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" LIGHTER_IS_TOP_LEVEL)
if(NOT CMAKE_BUILD_TYPE AND LIGHTER_IS_TOP_LEVEL)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
add_compile_options($<$<CONFIG:>:-O2>) # for a parent project that names no build type
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(LIGHTER_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes $<$<BOOL:${LIGHTER_WERROR}>:-Werror>)
find_package(Threads REQUIRED)

# The build folder has the shape of an install prefix.
set(LIGHTER_LIB_DIR "${PROJECT_BINARY_DIR}/lib/lighter")

file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" include/*.h)
foreach(header ${headers})
  configure_file(${header} ${header} COPYONLY)
endforeach()

include(cmake/Sanitizers.cmake)
include(cmake/Tools.cmake)
include(cmake/Kernels.cmake)
add_subdirectory(src)
add_subdirectory(src/device)
include(cmake/Install.cmake)
if(NOT LIGHTER_IS_TOP_LEVEL)
  return()
endif()

add_subdirectory(tests/contract)
add_subdirectory(examples)
add_subdirectory(bench)

if(LIGHTER_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
