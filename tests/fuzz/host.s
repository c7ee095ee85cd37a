# Assembles a seed for the fuzzer: a host object with each section that the listing looks for.
  .section .llvm.offloading, "a"
  .incbin "llvm22.wrapper"
  .section .nv_fatbin, "a"
  .incbin "lz4.fatbin"
  .section .hip_fatbin, "a"
  .byte 1
  .section llvm_offload_entries, "a"
  .quad 0
  .short 1, 1
  .long 0x10
  .quad 0, 0, 0, 8, 0
