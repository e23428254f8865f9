# Headers sit beside their sources and are included as <reel/engine/tensor.hpp>.
set(REEL_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${REEL_INCLUDE_DIR}/reel)
foreach(folder engine linalg nn prob apps tests benchmarks)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${REEL_INCLUDE_DIR}/reel/${folder} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/cmake/reel.hpp ${REEL_INCLUDE_DIR}/reel/reel.hpp SYMBOLIC)

# Settings for all of Reel's own code. Contraction is off so that only an explicit multiply-add
# fuses, and a loop's last elements round like the rest.
function(reel_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${REEL_INCLUDE_DIR}>)
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wno-missing-field-initializers -ffp-contract=off
    $<$<BOOL:${REEL_WARNINGS_AS_ERRORS}>:-Werror>)
  # Clang finds a deprecated call inside libstdc++ 12's stable_sort. g++ still reports Reel's own.
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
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

# Gives the library `target` the name reel::NAME, here and once it is installed.
function(reel_name_library target name)
  add_library(reel::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
endfunction()

# The library reel::FOLDER, which builds on the libraries listed after it. Inside another project it
# is built only if something links it.
function(reel_add_library folder)
  reel_sources(sources ${folder})
  add_library(reel_${folder} STATIC ${sources})
  reel_configure(reel_${folder})
  reel_name_library(reel_${folder} ${folder})
  target_link_libraries(reel_${folder} PUBLIC ${ARGN})
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT REEL_INSTALL)
    set_target_properties(reel_${folder} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Sets `variable` to the files that follow and all of Reel's headers that they include, at any
# depth. If the caller has set reel_brings_FILE, those files are followed too.
function(reel_follow_includes variable)
  set(waiting ${ARGN})
  while(waiting)
    set(files ${waiting})
    list(APPEND found ${files})
    foreach(file IN LISTS files)
      if(NOT DEFINED reel_includes_${file})  # kept for the caller's next call
        file(STRINGS ${PROJECT_SOURCE_DIR}/${file} lines REGEX "^#include <reel/")
        list(TRANSFORM lines REPLACE "^#include <reel/([^>]+)>.*" "\\1")
        set(reel_includes_${file} "${lines}")
        set(reel_includes_${file} "${lines}" PARENT_SCOPE)
      endif()
      list(APPEND waiting ${reel_includes_${file}} ${reel_brings_${file}})
    endforeach()
    list(REMOVE_DUPLICATES waiting)
    list(REMOVE_ITEM waiting ${found})
  endwhile()
  set(${variable} ${found} PARENT_SCOPE)
endfunction()
