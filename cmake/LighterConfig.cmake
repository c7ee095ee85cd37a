# find_package(Lighter) defines these targets:
#
#   Lighter::Offload   The Offload API: its headers and its library
#   Lighter::OpenMP    Links a program that clang builds with offloading to Lighter's libomptarget
#   Lighter::Headers   The headers alone, for a kernel that uses lighter/kernel.h
#   Lighter::lighter   The tool

# Resolve links first: if this file was found through one such as /lib, `..` would lead elsewhere.
get_filename_component(Lighter_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(Lighter_PREFIX "${Lighter_PREFIX}/../../.." ABSOLUTE)
set(Lighter_LIBRARY_DIR "${Lighter_PREFIX}/lib/lighter")
if(TARGET Lighter::Offload)
  return()
endif()

add_library(Lighter::Headers INTERFACE IMPORTED)
set_target_properties(Lighter::Headers PROPERTIES
  INTERFACE_INCLUDE_DIRECTORIES "${Lighter_PREFIX}/include;${Lighter_PREFIX}/include/lighter")

add_library(Lighter::Offload SHARED IMPORTED)
set_target_properties(Lighter::Offload PROPERTIES
  IMPORTED_LOCATION "${Lighter_LIBRARY_DIR}/libLLVMOffload.so.22.1"
  IMPORTED_SONAME libLLVMOffload.so.22.1
  INTERFACE_LINK_LIBRARIES Lighter::Headers)

# clang adds -lomptarget itself. Naming the library here would put it before libomp, which then
# could not find the interop routines in it.
add_library(Lighter::OpenMP INTERFACE IMPORTED)
set_target_properties(Lighter::OpenMP PROPERTIES INTERFACE_LINK_DIRECTORIES "${Lighter_LIBRARY_DIR}")

add_executable(Lighter::lighter IMPORTED)
set_target_properties(Lighter::lighter PROPERTIES IMPORTED_LOCATION "${Lighter_PREFIX}/bin/lighter")
