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
