# demo-NAME is the `reel` program with only apps/demos/NAME.cpp and what that includes, so that a
# first `./run demo NAME` need not wait for the rest. It links the very objects that `reel` does.
# Naming them as files, without their targets, takes Ninja, whose one graph has a rule for each.
block(SCOPE_FOR VARIABLES)

# Two headers are defined in another header's source.
set(reel_brings_engine/io/member_names.hpp engine/io/checkpoint.cpp)
set(reel_brings_prob/mcmc/draws.hpp prob/mcmc/stan_csv.cpp)

foreach(target reel_engine reel_linalg reel_nn reel_prob reel_report reel_apps reel)
  foreach(property SOURCES SOURCE_DIR BINARY_DIR LINK_LIBRARIES)
    get_target_property(${property} ${target} ${property})
  endforeach()
  list(APPEND libraries ${LINK_LIBRARIES})
  foreach(source IN LISTS SOURCES)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${SOURCE_DIR})
    file(RELATIVE_PATH name ${SOURCE_DIR} ${source})
    file(RELATIVE_PATH source ${PROJECT_SOURCE_DIR} ${source})
    set(object_of_${source} ${BINARY_DIR}/CMakeFiles/${target}.dir/${name}.o)

    # x.hpp brings x.cpp. A source with no header of its own comes with any header in its folder,
    # and with the one that is named after the folder.
    cmake_path(REPLACE_EXTENSION source hpp OUTPUT_VARIABLE headers)
    if(NOT EXISTS ${PROJECT_SOURCE_DIR}/${headers} AND NOT source MATCHES "^apps/(demos|commands)/")
      cmake_path(GET source PARENT_PATH folder)
      file(GLOB headers RELATIVE ${PROJECT_SOURCE_DIR} ${folder}/*.hpp ${folder}.hpp)
    endif()
    foreach(header IN LISTS headers)
      list(APPEND reel_brings_${header} ${source})
    endforeach()
  endforeach()
endforeach()
list(FILTER libraries EXCLUDE REGEX "^reel(::|_report$|_apps$)")

add_custom_target(demos)
file(GLOB demos RELATIVE ${PROJECT_SOURCE_DIR} apps/demos/*.cpp)
foreach(demo IN LISTS demos)
  file(STRINGS ${demo} registers REGEX "add_demo\\(")
  if(NOT registers)
    continue()
  endif()
  reel_follow_includes(files apps/main.cpp apps/commands/demo.cpp ${demo})
  set(objects "")
  foreach(file IN LISTS files)
    list(APPEND objects ${object_of_${file}})
  endforeach()
  set_source_files_properties(${objects} PROPERTIES GENERATED ON)

  cmake_path(GET demo STEM name)
  add_executable(demo-${name} EXCLUDE_FROM_ALL ${objects})
  reel_configure(demo-${name})
  set_target_properties(demo-${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(demo-${name} PRIVATE ${libraries})
  add_dependencies(demos demo-${name})
endforeach()

endblock()
