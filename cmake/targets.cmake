# The kinds of target in this project. Each takes its sources from the folder that declares it.

add_custom_target(programs)

function(jebena_add_folders parent)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${parent}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    get_filename_component(name ${folder} NAME)
    # Not under bin/, which is for the programs alone.
    add_subdirectory(${folder} ${PROJECT_BINARY_DIR}/objects/${parent}/${name})
  endforeach()
endfunction()

# jebena_library(NAME [USES our libraries...] [LINKS others that its headers do not mention...])
function(jebena_library name)
  cmake_parse_arguments(ARG "" "" "USES;LINKS" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  list(TRANSFORM ARG_USES PREPEND jebena_)
  add_library(jebena_${name} SHARED ${sources})
  target_include_directories(jebena_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(jebena_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LINKS})
endfunction()

# jebena_programs(USES our libraries...): one program per source file, named after it.
function(jebena_programs)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(TRANSFORM ARG_USES PREPEND jebena_)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WLE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${ARG_USES})
    # Mains hold no inner loops, and compile in half the time without the optimiser.
    target_compile_options(${name} PRIVATE -O0)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
    add_dependencies(programs ${name})
  endforeach()
endfunction()
