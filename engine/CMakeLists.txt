reel_add_library(engine Boost::headers fmt::fmt Threads::Threads)
target_link_libraries(reel_engine PRIVATE PkgConfig::reel_highway PkgConfig::reel_sleef
  PkgConfig::reel_zip $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> reel_openblas)
target_include_directories(reel_engine SYSTEM PRIVATE ${reel_random123_INCLUDE_DIR})

# The SIMD targets are AVX-512, AVX2, SSE4 and the portable one. Without errno and traps the
# compiler may vectorise square roots and choices; no result changes. Kernels keep large buffers on
# the stack and touch little of them, so probing each page would cost more than the kernel.
target_compile_definitions(reel_engine PRIVATE HWY_COMPILE_ALL_ATTAINABLE HWY_BROKEN_EMU128=1
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_SCALAR))")
target_compile_options(reel_engine PRIVATE
  -fopenmp-simd -fno-math-errno -fno-trapping-math -fno-stack-clash-protection)

# Only one file knows whether there is MPI, so finding it later rebuilds nothing else.
if(TARGET reel_mpi)
  list(TRANSFORM reel_mpi_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE mpi_headers)
  set_source_files_properties(ranks/mpi.cpp PROPERTIES COMPILE_DEFINITIONS REEL_HAS_MPI
    COMPILE_OPTIONS "${mpi_headers}")
  target_link_libraries(reel_engine PRIVATE reel_mpi)
endif()
