# Every workload runs, and its check is a number. JSON has null for one that is not finite.
execute_process(COMMAND ${program} list OUTPUT_VARIABLE listed COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "[^\n]+" names "${listed}")
if(NOT names)
  message(FATAL_ERROR "No workload is registered.")
endif()
foreach(name IN LISTS names)
  execute_process(COMMAND ${program} ${name} --quick --json OUTPUT_VARIABLE json
    COMMAND_ECHO STDOUT COMMAND_ERROR_IS_FATAL ANY)
  string(JSON type TYPE "${json}" check)
  if(NOT type STREQUAL NUMBER)
    message(FATAL_ERROR "The check of ${name} is not a number: ${json}")
  endif()
endforeach()

# The operations counted in a plan are those that the textbook gives. A layer's product is done
# three times: forward, and for the gradients of its weights and, after the first, of its input.
function(require_operations formula)
  execute_process(COMMAND ${program} ${ARGN} --quick --json OUTPUT_VARIABLE json
    COMMAND_ERROR_IS_FATAL ANY)
  string(JSON counted GET "${json}" operations)
  string(JSON planning GET "${json}" planning_seconds)
  math(EXPR expected "${formula}")
  if(NOT counted EQUAL expected OR NOT planning GREATER 0)
    message(FATAL_ERROR "${ARGN} should have ${expected} operations, and a planning time: ${json}")
  endif()
endfunction()

require_operations("2 * 100 * (2 * 40 * 100 + 3 * 100 * 100 + 3 * 100 * 10)" mlp)
require_operations("2 * 4 * (2 * 784 * 9 * 16 + 3 * 196 * 9 * 16 * 32 + 3 * 49 * 32 * 10)"
  cnn batch=4)
require_operations("2 * 3 * 2 * 64 * (12 * 64 * 64 + 2 * 64 * 64)" attention batch=2)
# With no links, the sparse matrix has one entry for each node. It is used forward and backward.
require_operations("2 * 500 * (2 * 128 * 64 + 3 * 64 * 7 + 2 * (64 + 7))" gcn nodes=500 degree=1)
