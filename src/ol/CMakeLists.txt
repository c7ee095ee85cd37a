add_library(lighter_ol SHARED
  devices.c entry.c exit.c handles.c iterate.c kernels.c log.c memory.c names.c programs.c
  queues.c session.c shutdown.c trace.c variables.c)
lighter_front_end(lighter_ol LLVMOffload 22.1 "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
lighter_link_name(lighter_ol LLVMOffload)
target_include_directories(lighter_ol INTERFACE "${PROJECT_SOURCE_DIR}/include/lighter")
