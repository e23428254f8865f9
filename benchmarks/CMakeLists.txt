find_package(benchmark REQUIRED)

reel_sources(sources benchmarks)
add_executable(reel-bench ${sources})
reel_configure(reel-bench)
target_link_libraries(reel-bench PRIVATE reel::reel reel_report CLI11::CLI11
  nlohmann_json::nlohmann_json benchmark::benchmark PkgConfig::reel_highway)
reel_optimise_lightly(reel-bench)

# The loops that compete with Reel's kernels get all the compiler's help, on the same SIMD targets.
get_target_property(simd_definitions reel_engine COMPILE_DEFINITIONS)
set_source_files_properties(
  kernels/functions.cpp kernels/machine.cpp kernels/matmul.cpp kernels/sums.cpp
  PROPERTIES COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>;-ffp-contract=fast;-fno-math-errno"
  COMPILE_DEFINITIONS "${simd_definitions}")

if(REEL_BUILD_TESTS)
  enable_testing()
  foreach(name compare kernels workloads)
    add_test(NAME benchmarks/${name} COMMAND ${CMAKE_COMMAND} -Dprogram=$<TARGET_FILE:reel-bench>
      -P ${PROJECT_SOURCE_DIR}/tests/benchmarks/${name}.cmake)
  endforeach()
  add_test(NAME benchmarks/ops COMMAND reel-bench ops --quick)
  add_test(NAME benchmarks/threads COMMAND reel-bench threads mlp nuts --quick)
endif()
