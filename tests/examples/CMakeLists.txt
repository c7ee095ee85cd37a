# Runs the Offload API's examples. Each prints how many answers were wrong, and on which device.
function(example_test example name image device)
  lighter_test(examples.${example}.${name} ENV ${ARGN} COMMAND
    sh -c "report=$(\"$0\" \"$1\") && echo \"$report\" && echo \"$report\" | grep -q \"$2\""
    $<TARGET_FILE:example_${example}> "${PROJECT_BINARY_DIR}/examples/${example}.${image}"
    "^${example} on ${device}: 0 of")
endfunction()

foreach(example saxpy matmul)
  example_test(${example} cpu cpu.so cpu:0)
  if(LIGHTER_NVIDIA_IMAGES)
    # Only the second device can run this cubin.
    example_test(${example} double sm_90.cubin cuda:1
      "LD_LIBRARY_PATH=${CUDA_DOUBLE_DIR}" CUDA_DOUBLE_DEVICES=sm_80,sm_90)
  else()
    lighter_skip(examples.${example}.double "clang-22 or ptxas was not found")
  endif()
endforeach()
