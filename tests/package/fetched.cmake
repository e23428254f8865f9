# Checks added to the end of a project that has fetched Reel, and has no build type.
install(TARGETS example)

foreach(setting CMAKE_BUILD_TYPE CMAKE_CXX_STANDARD CMAKE_CXX_EXTENSIONS BUILD_SHARED_LIBS
    CMAKE_RUNTIME_OUTPUT_DIRECTORY CMAKE_EXPORT_COMPILE_COMMANDS CPACK_GENERATOR)
  if(NOT "${${setting}}" STREQUAL "")
    message(FATAL_ERROR "Reel set ${setting} to ${${setting}}")
  endif()
endforeach()

get_directory_property(flags DIRECTORY ${reel_SOURCE_DIR}/engine DEFINITION CMAKE_CXX_FLAGS)
if(NOT flags MATCHES "-O3" OR NOT CMAKE_CXX_FLAGS STREQUAL "$CACHE{CMAKE_CXX_FLAGS}")
  message(FATAL_ERROR "Reel's flags are \"${flags}\", and the parent's \"${CMAKE_CXX_FLAGS}\"")
endif()

get_directory_property(folders DIRECTORY ${reel_SOURCE_DIR} SUBDIRECTORIES)
if(folders MATCHES "/(apps|tests|benchmarks)(;|$)")
  message(FATAL_ERROR "Reel added its ${CMAKE_MATCH_1}")
endif()

get_cmake_property(cached CACHE_VARIABLES)
if(cached MATCHES "CLI11|toml|csv|utf8proc|doctest|benchmark_DIR")
  message(FATAL_ERROR "Reel looked for ${CMAKE_MATCH_0}")
endif()
