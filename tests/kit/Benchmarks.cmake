# Adds the programs of bench/ and their baselines to the kit, for `lighter selftest --bench`.

set(bench "${PROJECT_SOURCE_DIR}/bench")
set(gpu_mebibytes 512)
set(cpu_mebibytes 64)

foreach(name costs copies start)
  kit_program(bench_${name} cc SOURCES bench/openmp/${name}.c FLAGS -O3)
endforeach()
kit_host_program(bench_process bench/process.c)
kit_host_program(bench_ol bench/ol/costs.c lighter_ol)

if(gpus_cuda)
  kit_fatbin(kernels "${bench}/cuda/kernels.cu")
  kit_host_program(bench_cuda_baseline bench/cuda/baseline.c)
endif()

foreach(gfx ${amd_processors})
  add_custom_command(OUTPUT kernels.${gfx}.hsaco DEPENDS "${bench}/hsa/kernels.c" VERBATIM
    COMMAND "${CLANG_22}" --target=amdgcn-amd-amdhsa -mcpu=${gfx} -mcode-object-version=5 -O3
      -nogpulib -nostdlibinc -nostdlib "${bench}/hsa/kernels.c" -o kernels.${gfx}.hsaco)
  add_custom_target(kit_${gfx}_kernels DEPENDS kernels.${gfx}.hsaco)
  kit_file(kit_${gfx}_kernels kit/kernels.${gfx}.hsaco)
endforeach()
if(gpus_hsa)
  kit_host_program(bench_hsa_baseline bench/hsa/baseline.c)
endif()

kit_program(bench_host_baseline cc ON cpu SOURCES bench/host/baseline.c FLAGS -O3)

set(image_cuda {tests}/kit/kernels.fatbin)
set(image_hsa {tests}/kit/kernels.{processor}.hsaco)
foreach(platform cuda hsa)
  kit_test(bench.baseline ROLE baseline ON ${platform}
    COMMAND {tests}/kit/bench_${platform}_baseline ${image_${platform}} ${gpu_mebibytes})
  kit_test(bench.ol ROLE bench ON ${platform} COMMAND {tests}/kit/bench_ol ${image_${platform}})
endforeach()
kit_test(bench.baseline ROLE baseline ON cpu COMMAND {tests}/kit/bench_host_baseline ${cpu_mebibytes})
kit_test(bench.openmp ROLE bench ON cuda hsa COMMAND {tests}/kit/bench_costs ${gpu_mebibytes})
kit_test(bench.openmp ROLE bench ON cpu COMMAND {tests}/kit/bench_costs ${cpu_mebibytes})
kit_test(bench.copies ROLE bench COMMAND {tests}/kit/bench_copies)
kit_test(bench.no-region ROLE bench
  COMMAND {tests}/kit/bench_process no_region 21 {tests}/kit/bench_start)
kit_test(bench.one-region ROLE bench
  COMMAND {tests}/kit/bench_process one_region 3 {tests}/kit/bench_start one)
