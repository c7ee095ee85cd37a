# Every C file in a folder here is compiled, so a new backend needs no entry.
lighter_layer(backends)
add_subdirectory(cpu)
