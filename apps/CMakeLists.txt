# Tables and reports, which reel-bench uses too. Other programs get the tables as reel::table.
reel_sources(table_sources apps/table)
reel_sources(report_sources apps/report)
list(APPEND report_sources ${table_sources} ${CMAKE_CURRENT_SOURCE_DIR}/frame/terminal.cpp)
add_library(reel_report STATIC ${report_sources})
reel_configure(reel_report)
reel_optimise_lightly(reel_report)
reel_name_library(reel_report table)
target_link_libraries(reel_report PUBLIC reel::engine
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> reel_csv reel_utf8proc)

# Reading a table is the one place here where time goes into the program's own loops.
set_source_files_properties(${table_sources} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)

# Demos and commands register themselves, so they are objects: a linker would drop them from an
# archive.
reel_sources(sources apps)
list(FILTER sources EXCLUDE REGEX "/apps/(main\\.cpp$|tour/)")
list(REMOVE_ITEM sources ${report_sources})
add_library(reel_apps OBJECT ${sources})
reel_configure(reel_apps)
reel_optimise_lightly(reel_apps)
target_link_libraries(reel_apps PUBLIC reel::reel reel_report
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::reel_toml)

set_source_files_properties(frame/session.cpp PROPERTIES COMPILE_DEFINITIONS
  REEL_VERSION="${PROJECT_VERSION}")

add_executable(reel main.cpp)
reel_configure(reel)
reel_optimise_lightly(reel)
target_link_libraries(reel PRIVATE reel_apps CLI11::CLI11)
set_target_properties(reel PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

add_subdirectory(tour EXCLUDE_FROM_ALL)
