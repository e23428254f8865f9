# Finds what Reel depends on, for the build and for find_package(reel), which sets `reel_installed`.
# `reel_missing` lists what was not found. Names start with reel_, so as not to meet the caller's.
set(reel_missing "")

macro(reel_find_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND reel_missing ${name})
  endif()
endmacro()

# Makes the target PkgConfig::reel_NAME from the modules that follow.
macro(reel_find_modules name)
  if(PkgConfig_FOUND)
    pkg_check_modules(reel_${name} QUIET IMPORTED_TARGET ${ARGN})
    if(NOT reel_${name}_FOUND)
      list(APPEND reel_missing ${name})
    endif()
  endif()
endmacro()

# Makes the target reel_NAME. `files` are the library's names; the rest are folders to look in first.
macro(reel_find_library name header files)
  find_library(reel_${name}_LIBRARY NAMES ${files} PATH_SUFFIXES ${ARGN})
  find_path(reel_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${ARGN})
  if(NOT TARGET reel_${name})
    add_library(reel_${name} INTERFACE IMPORTED)
  endif()
  set_target_properties(reel_${name} PROPERTIES INTERFACE_LINK_LIBRARIES "${reel_${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${reel_${name}_INCLUDE_DIR}")
  if(NOT reel_${name}_LIBRARY OR NOT reel_${name}_INCLUDE_DIR)
    list(APPEND reel_missing ${name})
  endif()
endmacro()

reel_find_package(PkgConfig)
reel_find_package(Threads)
reel_find_package(Boost 1.75 CONFIG)
reel_find_package(fmt)
reel_find_modules(highway libhwy)
reel_find_modules(sleef sleef)
reel_find_modules(zip libzip)
reel_find_modules(fftw fftw3 fftw3f)

# Debian has three builds of OpenBLAS. The OpenMP one starts no threads of its own accord, and can
# be kept to one thread per caller, so it is linked by its own directory. CMake drops its own run
# paths from a program that it installs, which would then load the system's default.
reel_find_library(openblas openblas_config.h openblas openblas-openmp openblas)
cmake_path(GET reel_openblas_LIBRARY PARENT_PATH reel_openblas_folder)
target_link_libraries(reel_openblas INTERFACE gomp)
if(NOT reel_openblas_folder IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
  target_link_options(reel_openblas INTERFACE "LINKER:-rpath,${reel_openblas_folder}")
endif()

# The static LAPACKE calls straight into that OpenBLAS. The shared one would also load whichever
# LAPACK is the system's default.
reel_find_library(lapacke lapacke.h "liblapacke.a;lapacke")
target_link_libraries(reel_lapacke INTERFACE reel_openblas)

# Open MPI is optional, unless the installed libraries were built with it. The target gives no
# headers, which only one file needs.
if(REEL_MPI AND PkgConfig_FOUND)
  pkg_check_modules(reel_mpi QUIET ompi-c)
  if(reel_mpi_FOUND AND NOT TARGET reel_mpi)
    add_library(reel_mpi INTERFACE IMPORTED)
    target_link_libraries(reel_mpi INTERFACE ${reel_mpi_LINK_LIBRARIES})
  elseif(NOT reel_mpi_FOUND AND reel_installed)
    list(APPEND reel_missing "Open MPI")
  endif()
endif()

# The table reader comes with the program.
if(REEL_BUILD_PROGRAM)
  reel_find_library(csv csv.h csv)
  reel_find_library(utf8proc utf8proc.h utf8proc)
endif()

# No installed library needs these any more.
if(NOT reel_installed)
  reel_find_package(nlohmann_json)
  find_path(reel_random123_INCLUDE_DIR Random123/philox.h)
  if(NOT reel_random123_INCLUDE_DIR)
    list(APPEND reel_missing Random123)
  endif()
  if(REEL_BUILD_PROGRAM)
    reel_find_package(CLI11)
    reel_find_modules(toml tomlplusplus)
  endif()
endif()
list(JOIN reel_missing ", " reel_missing)
