# Builds that check themselves as they run. `./run test --sanitize` and `./run fuzz` make them, each
# in a folder of its own: see docs/testing.md.
set(REEL_SANITIZE "" CACHE STRING "address (with undefined behaviour and leaks) or thread")
if(NOT REEL_SANITIZE)
  return()
elseif(REEL_SANITIZE STREQUAL "address")
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)  # an index past a vector's size, within its capacity
elseif(REEL_SANITIZE STREQUAL "thread")
  set(sanitizers -fsanitize=thread)
else()
  message(FATAL_ERROR "REEL_SANITIZE needs address or thread, got ${REEL_SANITIZE}.")
endif()

# A checked loop cannot be vectorised, which clang would warn of.
add_compile_options(${sanitizers} -gline-tables-only -fno-omit-frame-pointer -Wno-pass-failed)
add_link_options(${sanitizers})

# Optimising doubles the time to compile, so it is kept for the libraries, where the tests spend
# theirs, and for the parsers. Those also report their branches, which is what guides libFuzzer.
function(reel_sanitize_targets)
  set_property(TARGET reel_engine reel_linalg APPEND PROPERTY COMPILE_OPTIONS -O1)
  if(REEL_SANITIZE STREQUAL "address")
    set_property(TARGET reel_nn reel_prob APPEND PROPERTY COMPILE_OPTIONS -O1)
    file(GLOB parsers engine/io/*.cpp apps/formula/*.cpp apps/model_file/*.cpp apps/table/*.cpp
      apps/molecules/*.cpp apps/commands/solve/*problem*.cpp apps/models/*_model.cpp
      apps/runs/inputs_file.cpp)
    set_property(SOURCE ${parsers} DIRECTORY engine apps
      APPEND PROPERTY COMPILE_OPTIONS -O1 -fsanitize=fuzzer-no-link)
  endif()
endfunction()
cmake_language(DEFER CALL reel_sanitize_targets)
