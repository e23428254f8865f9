reel_add_library(linalg reel::engine)
target_link_libraries(reel_linalg PRIVATE reel_lapacke PkgConfig::reel_highway
  PkgConfig::reel_sleef PkgConfig::reel_fftw)

# Its vector kernels are built for the same targets as the engine's.
target_compile_definitions(reel_linalg PRIVATE $<TARGET_PROPERTY:reel_engine,COMPILE_DEFINITIONS>)
target_compile_options(reel_linalg PRIVATE $<TARGET_PROPERTY:reel_engine,COMPILE_OPTIONS>)
