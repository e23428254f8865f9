# Checks added to the end of a project that has called find_package(reel).
install(TARGETS example)

block()
  find_package(reel 0.0 QUIET)
  if(reel_FOUND)
    message(FATAL_ERROR "Reel passes for another minor version")
  endif()
endblock()

# What is missing is an error only if Reel is REQUIRED.
block()
  set(CMAKE_DISABLE_FIND_PACKAGE_fmt ON)
  find_package(reel QUIET)
  if(reel_FOUND OR NOT reel_NOT_FOUND_MESSAGE MATCHES "not found: fmt")
    message(FATAL_ERROR "Without fmt, find_package(reel) says: ${reel_NOT_FOUND_MESSAGE}")
  endif()
endblock()

# Every header compiles and every object links, with only what the package brings.
find_package(reel REQUIRED)
file(WRITE ${CMAKE_BINARY_DIR}/everything.cpp [[
#include <reel/apps/table/table.hpp>
#include <reel/reel.hpp>

int main(int, char** arguments) {
  const reel::Tensor prices = reel::app::read_table(arguments[1]).numbers("price");
  return reel::mean(prices).item() > 0 ? 0 : 1;
}
]])
add_executable(everything ${CMAKE_BINARY_DIR}/everything.cpp)
target_link_libraries(everything PRIVATE reel::reel reel::table)
set_target_properties(everything PROPERTIES LINK_LIBRARY_OVERRIDE
  "WHOLE_ARCHIVE,reel::engine,reel::linalg,reel::nn,reel::prob,reel::table")
