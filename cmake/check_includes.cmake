# Fails if a source under FOLDER includes a header of a library that is not among the VISIBLE ones (a,b,c).
cmake_minimum_required(VERSION 3.22)

string(REPLACE "," ";" VISIBLE ${VISIBLE})
file(GLOB_RECURSE files ${FOLDER}/*.h ${FOLDER}/*.cc ${FOLDER}/*.inc ${FOLDER}/*.cu ${FOLDER}/*.cuh)
foreach(file IN LISTS files)
  file(STRINGS ${file} includes REGEX "^#include \"[^/\"]+/")
  foreach(include IN LISTS includes)
    string(REGEX REPLACE "^#include \"([^/]+)/.*" "\\1" library "${include}")
    if(IS_DIRECTORY ${FOLDER}/../${library} AND NOT library IN_LIST VISIBLE)
      message(SEND_ERROR "${file} has ${include}, but its library does not use ${library}. "
                         "Add that to USES in ${FOLDER}/CMakeLists.txt, if cmake/layers.cmake allows it.")
    endif()
  endforeach()
endforeach()
