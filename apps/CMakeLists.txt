# Demos and commands register themselves, so they are objects: a linker would drop them from an
# archive.
reel_sources(sources apps)
list(FILTER sources EXCLUDE REGEX "/apps/(main\\.cpp$|tour/)")
add_library(reel_apps OBJECT ${sources})
reel_configure(reel_apps)
reel_optimise_lightly(reel_apps)
target_link_libraries(reel_apps PUBLIC reel::reel
  PRIVATE nlohmann_json::nlohmann_json $<TARGET_NAME_IF_EXISTS:reel_csv>)

# Reading a table is the one place here where time goes into the program's own loops.
list(FILTER sources INCLUDE REGEX "/apps/table/[^/]*$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

set_source_files_properties(frame/session.cpp PROPERTIES COMPILE_DEFINITIONS
  REEL_VERSION="${PROJECT_VERSION}")

add_executable(reel main.cpp)
reel_configure(reel)
reel_optimise_lightly(reel)
target_link_libraries(reel PRIVATE reel_apps CLI11::CLI11)
