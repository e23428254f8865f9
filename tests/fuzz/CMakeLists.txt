# A program fuzz-NAME for each file in targets/. Only the build with the address sanitizer can link
# them, but every build has their compile commands, for the linter.
add_library(reel_fuzz OBJECT EXCLUDE_FROM_ALL fuzz.cpp)
reel_configure(reel_fuzz)
target_link_libraries(reel_fuzz PUBLIC reel::engine nlohmann_json::nlohmann_json)

reel_sources(sources tests/fuzz/targets)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(fuzz-${name} ${source})
  reel_configure(fuzz-${name})
  target_link_libraries(fuzz-${name} PRIVATE reel_fuzz -fsanitize=fuzzer
    $<IF:$<IN_LIST:${name},npy$<SEMICOLON>table>,reel_report,reel_apps>)
  if(NOT REEL_SANITIZE STREQUAL "address")
    set_target_properties(fuzz-${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
