find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost 1.75 REQUIRED CONFIG)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
pkg_check_modules(toml REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(sleef REQUIRED IMPORTED_TARGET sleef)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

# Debian has three builds of OpenBLAS. The OpenMP one starts no threads of its own accord, and can
# be kept to one thread per caller, so it is linked by its own directory.
find_library(OPENBLAS_LIBRARY openblas PATH_SUFFIXES openblas-openmp REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-openmp openblas REQUIRED)
add_library(reel_openblas INTERFACE)
target_link_libraries(reel_openblas INTERFACE ${OPENBLAS_LIBRARY} gomp)
target_include_directories(reel_openblas SYSTEM INTERFACE ${OPENBLAS_INCLUDE_DIR})

# The static LAPACKE calls straight into that OpenBLAS. The shared one would also load whichever
# LAPACK is the system's default.
find_library(LAPACKE_LIBRARY NAMES liblapacke.a lapacke REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h REQUIRED)
add_library(reel_lapacke INTERFACE IMPORTED)
target_link_libraries(reel_lapacke INTERFACE ${LAPACKE_LIBRARY} reel_openblas)
target_include_directories(reel_lapacke INTERFACE ${LAPACKE_INCLUDE_DIR})

pkg_check_modules(zip REQUIRED IMPORTED_TARGET libzip)
find_library(CSV_LIBRARY csv REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
add_library(reel_csv INTERFACE IMPORTED)
target_link_libraries(reel_csv INTERFACE ${CSV_LIBRARY})
target_include_directories(reel_csv INTERFACE ${CSV_INCLUDE_DIR})

pkg_check_modules(fftw REQUIRED IMPORTED_TARGET fftw3 fftw3f)
