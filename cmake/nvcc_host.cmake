# Each nvcc refuses compilers that are newer than itself, as a system's default often is.

# jebena_find_nvcc_host(NVCC VARIABLE): the first compiler that it takes; empty if there is none.
function(jebena_find_nvcc_host nvcc result)
  set(trial ${CMAKE_CURRENT_BINARY_DIR}/host_trial.cu)
  file(WRITE ${trial} "#include <algorithm>\n#include <cmath>\n#include <span>\n__global__ void Trial() {}\n")
  set(${result} "" PARENT_SCOPE)
  foreach(name $ENV{CUDAHOSTCXX} ${CMAKE_CXX_COMPILER} g++ g++-15 g++-14 g++-13 g++-12 g++-11 g++-10)
    unset(compiler)
    find_program(compiler ${name} NO_CACHE)
    if(compiler)
      execute_process(COMMAND ${nvcc} -std=c++20 -ccbin ${compiler} -c ${trial} -o ${trial}.o
        RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
      if(status EQUAL 0)
        set(${result} ${compiler} PARENT_SCOPE)
        return()
      endif()
    endif()
  endforeach()
endfunction()
