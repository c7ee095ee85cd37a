# Exports Lighter to other build systems, and installs and packages it. The build folder
# already has the shape of a prefix, with relative paths throughout, so installing copies it.

include(CMakePackageConfigHelpers)
configure_file(cmake/lighter.pc.in lib/pkgconfig/lighter.pc @ONLY)
configure_file(cmake/LighterConfig.cmake lib/cmake/Lighter/LighterConfig.cmake COPYONLY)
write_basic_package_version_file(
  "${PROJECT_BINARY_DIR}/lib/cmake/Lighter/LighterConfigVersion.cmake"
  COMPATIBILITY SameMajorVersion)
configure_file(src/cli/lighter.1.in share/man/man1/lighter.1 @ONLY)

# The targets of LighterConfig.cmake, for a project that has Lighter as a subfolder.
add_library(lighter_headers INTERFACE)
target_include_directories(lighter_headers INTERFACE
  "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/include/lighter")
add_library(lighter_offload INTERFACE)
target_link_libraries(lighter_offload INTERFACE lighter_ol lighter_headers)
add_library(lighter_openmp INTERFACE)
add_dependencies(lighter_openmp omptarget)
target_link_directories(lighter_openmp INTERFACE "${LIGHTER_LIB_DIR}")
add_library(Lighter::Headers ALIAS lighter_headers)
add_library(Lighter::Offload ALIAS lighter_offload)
add_library(Lighter::OpenMP ALIAS lighter_openmp)
add_executable(Lighter::lighter ALIAS lighter_tool)

# This target builds everything in the prefix. A command that runs `lighter cc` must depend on it.
add_custom_target(lighter_prefix)
function(lighter_add_to_prefix folder)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    add_dependencies(lighter_prefix ${target})
  endforeach()
  get_directory_property(folders DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(inner IN LISTS folders)
    lighter_add_to_prefix("${inner}")
  endforeach()
endfunction()
lighter_add_to_prefix(src)
lighter_add_to_prefix(src/device)

option(LIGHTER_INSTALL "Let `cmake --install` install Lighter" ${LIGHTER_IS_TOP_LEVEL})
if(LIGHTER_INSTALL)
  configure_file(cmake/InstallPrefix.cmake.in InstallPrefix.cmake @ONLY)
  install(SCRIPT "${PROJECT_BINARY_DIR}/InstallPrefix.cmake")
  install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/lighter)
  install(DIRECTORY docs examples DESTINATION share/doc/lighter
    PATTERN CMakeLists.txt EXCLUDE PATTERN __pycache__ EXCLUDE)
endif()
if(NOT LIGHTER_IS_TOP_LEVEL)
  return()
endif()

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PACKAGE_NAME lighter)
set(CPACK_PACKAGE_VENDOR Lighter)
set(CPACK_PACKAGE_CONTACT "The Lighter project")
set(CPACK_PACKAGE_FILE_NAME lighter-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "offload runtime for OpenMP and LLVM's Offload API")
set(CPACK_PACKAGE_DESCRIPTION "Stands in for libomptarget and liboffload on GPUs and CPUs. Its libraries are
in a private folder, so a program uses them only when asked to.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# Lighter opens or runs these only on demand: to unpack images, and for `lighter cc`.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "libzstd1, liblz4-1, clang-22, clang-tools-22, lld-22, llvm-22, libomp-22-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "flang-22, rocm-device-libs")
include(CPack)
