# The comparison with other engines, with a script in place of the peers' Python.
cmake_minimum_required(VERSION 3.25)
find_program(python python3 PATHS /usr/bin NO_DEFAULT_PATH)
if(NOT python)
  message("skipped: the comparison with other engines needs /usr/bin/python3")
  return()
endif()
set(peers ${CMAKE_CURRENT_BINARY_DIR}/compare-test)
file(REMOVE_RECURSE ${peers})
set(ENV{REEL_PEERS} ${peers})

function(write_script path text)
  file(WRITE ${peers}/${path} "#!/bin/sh\n${text}\n")
  file(CHMOD ${peers}/${path} PERMISSIONS OWNER_READ OWNER_EXECUTE OWNER_WRITE)
endfunction()

function(let_peer_answer check)
  write_script(openblas/bin/python
    "echo '{\"seconds\": 1, \"first_seconds\": 2, \"peak_rss_mb\": 3, \"check\": ${check}}'")
endfunction()

# Sets `output`. It and the errors must together match the pattern.
function(compare expected_status pattern)
  execute_process(COMMAND ${python} -B ${CMAKE_CURRENT_LIST_DIR}/../../benchmarks/peers/compare.py
    --bench ${program} --quick ${ARGN}
    OUTPUT_VARIABLE output ERROR_VARIABLE errors RESULT_VARIABLE status)
  if(NOT status STREQUAL expected_status OR NOT "${output}${errors}" MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN}: expected the status ${expected_status} and \"${pattern}\", "
      "got ${status} and:\n${output}${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

compare(2 "no workload \"pin\"" pin)
compare(2 "no variant \"huge\"" mlp variant=huge)
compare(2 "name the workload" batch=3)
compare(2 "the peers of pca are sklearn" pca --peer jax-scan)

# An installation that cannot start, or that stops halfway, leaves nothing that looks installed.
set(path $ENV{PATH})
set(ENV{PATH} ${peers}/tools)
compare(1 "micromamba is needed" mlp)
set(ENV{PATH} ${peers}/tools:${path})
write_script(tools/micromamba "mkdir -p \"$5/bin\" && touch \"$5/bin/python\" && exit 1")
compare(1 "micromamba could not" mlp)
if(EXISTS ${peers}/openblas)
  message(FATAL_ERROR "Half an environment was left behind.")
endif()

execute_process(COMMAND ${program} mlp batch=3 --quick --json OUTPUT_VARIABLE json)
string(JSON check GET "${json}" check)
let_peer_answer(${check})
compare(0 "`mlp` batch=3 .* 1,000 . JAX, scanned . [0-9.]+ .*over 1 of 1 rows" mlp batch=3)
compare(0 "torch-compile" mlp batch=3 --all-peers --json)
string(JSON count LENGTH "${output}" rows 0 peers)
string(JSON mean GET "${output}" geometric_mean)
if(NOT count EQUAL 3 OR NOT mean GREATER 0)
  message(FATAL_ERROR "Expected three peers and a mean: ${output}")
endif()

compare(1 "check differs.*No row has a ratio" mlp batch=4)
compare(1 "Reel failed.*not \"rows=3\"" mlp rows=3)
let_peer_answer(NaN)
compare(1 "jax-scan failed.*not finite" mlp batch=3)
write_script(openblas/bin/python "echo 'out of memory' >&2 && exit 1")
compare(1 "`eager` .*torch-eager failed.*`eager` large .*failed.*out of memory" eager)
