# The programs that flang's driver runs in place of its own tools.

foreach(file flang ptxas)
  configure_file(${file} "${LIGHTER_LIB_DIR}/flang/${file}" COPYONLY)
endforeach()
foreach(vendor nvptx amdgpu)
  configure_file(gpu-arch "${LIGHTER_LIB_DIR}/flang/${vendor}-arch" COPYONLY)
endforeach()
