# Headers sit beside their sources and are included as <reel/engine/tensor.hpp>.
set(REEL_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${REEL_INCLUDE_DIR}/reel)
foreach(folder engine linalg nn prob apps tests benchmarks)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${REEL_INCLUDE_DIR}/reel/${folder} SYMBOLIC)
endforeach()

# Settings for all of Reel's own code. Contraction is off so that only an explicit multiply-add
# fuses, and a loop's last elements round like the rest.
function(reel_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${REEL_INCLUDE_DIR}>)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffp-contract=off
    $<$<BOOL:${REEL_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Code outside kernels spends its time in calls to kernels, so optimising it hard only slows the
# build.
function(reel_optimise_lightly target)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

# Sets `variable` to every source file below a folder, so that adding one needs no edit here.
macro(reel_sources variable folder)
  file(GLOB_RECURSE ${variable} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
endmacro()

# The library reel::FOLDER, which builds on the libraries listed after it.
function(reel_add_library folder)
  reel_sources(sources ${folder})
  if(sources)
    add_library(reel_${folder} ${sources})
    reel_configure(reel_${folder})
    target_link_libraries(reel_${folder} PUBLIC ${ARGN})
  else()
    add_library(reel_${folder} INTERFACE)
    target_link_libraries(reel_${folder} INTERFACE ${ARGN})
  endif()
  add_library(reel::${folder} ALIAS reel_${folder})
endfunction()
