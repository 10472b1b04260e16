# The libraries of src/, lowest first. Each may use only those before it, and include only what it uses.
set(JEBENA_LAYERS
  base
  matrix table
  jobs data wfst device hub
  work text cuda hmm lm feat image engine
  ffmpeg tiff graph gmm check optim ops
  ivector chain layers
  criteria model
  whisper letters
  decoder letter_search train
  doctor report bundle
  adapt align
  api)

# jebena_check_layer(NAME USES...): refuses a use of a higher library now, and a stray #include in the build.
function(jebena_check_layer name)
  list(FIND JEBENA_LAYERS ${name} place)
  if(place EQUAL -1)
    message(FATAL_ERROR "Give the library ${name} a place in cmake/layers.cmake")
  endif()
  set(visible ${name})
  foreach(used IN LISTS ARGN)
    list(FIND JEBENA_LAYERS ${used} used_place)
    if(used_place EQUAL -1 OR NOT used_place LESS place)
      message(FATAL_ERROR "The library ${name} cannot use ${used}, which is not below it in cmake/layers.cmake")
    endif()
    list(APPEND visible $<TARGET_GENEX_EVAL:jebena_${used},$<TARGET_PROPERTY:jebena_${used},JEBENA_VISIBLE>>)
  endforeach()
  list(JOIN visible , visible)
  set_target_properties(jebena_${name} PROPERTIES JEBENA_VISIBLE ${visible})

  # All headers are found through src/, and the linker does not notice the use of an inline function.
  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.h *.cc *.inc *.cu *.cuh)
  set(script ${PROJECT_SOURCE_DIR}/cmake/check_includes.cmake)
  add_custom_command(OUTPUT includes.checked DEPENDS ${files} ${script}
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR} -DVISIBLE=${visible} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch includes.checked
    COMMENT "Checking what ${name} includes" VERBATIM)
  add_custom_target(includes_of_${name} DEPENDS includes.checked)
  add_dependencies(jebena_${name} includes_of_${name})
endfunction()
