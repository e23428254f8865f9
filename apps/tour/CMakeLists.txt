# A program for each chapter of docs/tour. The target `tour` is all of them.
add_custom_target(tour)

function(reel_add_tour_programs library)
  foreach(chapter IN LISTS ARGN)
    add_executable(tour-${chapter} ${chapter}.cpp)
    reel_configure(tour-${chapter})
    target_compile_options(tour-${chapter} PRIVATE -O0)  # quick to rebuild, and to step through
    target_link_libraries(tour-${chapter} PRIVATE ${library})
    add_dependencies(tour tour-${chapter})
  endforeach()
endfunction()

reel_add_tour_programs(reel::engine tensors tape sweep rules nesting op plan speed)
reel_add_tour_programs(reel::nn training pinn)
