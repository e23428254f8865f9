# `reel-bench kernels`: the variants agree, and the options do what they say.
cmake_minimum_required(VERSION 3.25)
set(out ${CMAKE_CURRENT_BINARY_DIR}/kernels-test)

# Sets `json` to what the program printed.
function(run_kernels expected_status)
  file(REMOVE_RECURSE ${out})
  execute_process(COMMAND ${program} kernels --quick --json --out ${out} ${ARGN}
    OUTPUT_VARIABLE json RESULT_VARIABLE status COMMAND_ECHO STDOUT)
  if(NOT status STREQUAL expected_status)
    message(FATAL_ERROR "The exit status is ${status}, not ${expected_status}.")
  endif()
  set(json "${json}" PARENT_SCOPE)
endfunction()

function(require)
  if(NOT (${ARGN}))
    message(FATAL_ERROR "Not true: ${ARGN}\n${json}")
  endif()
endfunction()

run_kernels(0)
require(EXISTS ${out}/report.html)
foreach(name matmul functions sums derivatives passes planning)
  string(JSON agrees GET "${json}" comparisons ${name} agrees)
  string(JSON checks GET "${json}" comparisons ${name} checks)
  require(agrees AND checks GREATER 0)
endforeach()

run_kernels(0 matmul --simd portable --threads 1 --no-report)
string(JSON simd GET "${json}" simd)
string(JSON threads GET "${json}" threads)
string(JSON count LENGTH "${json}" comparisons)
require(simd STREQUAL portable AND threads EQUAL 1 AND count EQUAL 2)  # with the machine's limits
file(GLOB tables ${out}/*.csv)
require(tables AND NOT EXISTS ${out}/report.html)

run_kernels(2 no-such-comparison)
run_kernels(2 --simd no-such-target)
require(NOT EXISTS ${out})
