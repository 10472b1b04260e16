# The kinds of target in this project. Each takes its sources from the folder that declares it.

add_custom_target(programs)

# Under the prefix of an installation. Its bin/ and lib/ lie as those of the build do, so one search path serves both.
set(JEBENA_HOME libexec/jebena)
set(relocatable BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON INSTALL_RPATH "$ORIGIN/../lib")

# What nearly every main includes, parsed once.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/standard_headers.cc CONTENT "")
add_library(standard_headers OBJECT ${PROJECT_BINARY_DIR}/standard_headers.cc)
target_link_libraries(standard_headers PRIVATE fmt::fmt)
target_compile_options(standard_headers PRIVATE -O0)
target_precompile_headers(standard_headers PRIVATE <algorithm> <chrono> <cmath> <functional> <future> <istream> <map>
  <memory> <optional> <set> <span> <sstream> <string> <unordered_map> <variant> <vector> <fmt/format.h>)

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
  add_library(jebena_${name} SHARED ${sources})
  jebena_check_layer(${name} ${ARG_USES})
  list(TRANSFORM ARG_USES PREPEND jebena_)
  target_include_directories(jebena_${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src> $<INSTALL_INTERFACE:include/jebena>)
  target_compile_features(jebena_${name} INTERFACE $<INSTALL_INTERFACE:cxx_std_20>)
  set_target_properties(jebena_${name} PROPERTIES EXPORT_NAME ${name} ${relocatable})
  install(TARGETS jebena_${name} EXPORT JebenaTargets LIBRARY DESTINATION ${JEBENA_HOME}/lib)
  target_link_libraries(jebena_${name} PUBLIC ${ARG_USES} PRIVATE ${ARG_LINKS})
  # Sources compile several at a time, since parsing the standard headers is most of the cost of each. So a name
  # that is local to a file must be unique in its folder. A Highway source includes itself, and stands alone.
  set_target_properties(jebena_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8)
  target_compile_options(jebena_${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} includes_itself REGEX "define HWY_TARGET_INCLUDE")
    if(includes_itself)
      set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    endif()
  endforeach()
endfunction()

# jebena_module(NAME USES one library LINKS others...): see base/module.h.
function(jebena_module name)
  cmake_parse_arguments(ARG "" "USES" "LINKS" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(jebena_${name} MODULE ${sources})
  jebena_check_layer(${name} ${ARG_USES})
  target_link_libraries(jebena_${name} PRIVATE jebena_${ARG_USES} ${ARG_LINKS})
  set_target_properties(jebena_${name} PROPERTIES ${relocatable})
  install(TARGETS jebena_${name} LIBRARY DESTINATION ${JEBENA_HOME}/lib)
  add_dependencies(programs jebena_${name})
endfunction()

# jebena_programs(USES our libraries...): one program per source file, named after it.
function(jebena_programs)
  cmake_parse_arguments(ARG "" "" "USES" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  list(TRANSFORM ARG_USES PREPEND jebena_)
  get_filename_component(subject ${CMAKE_CURRENT_SOURCE_DIR} NAME)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WLE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${ARG_USES})
    # Mains hold no inner loops, and compile in half the time without the optimiser.
    target_compile_options(${name} PRIVATE -O0)
    target_precompile_headers(${name} REUSE_FROM standard_headers)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin ${relocatable})
    install(TARGETS ${name} RUNTIME DESTINATION ${JEBENA_HOME}/bin)
    set_property(GLOBAL APPEND PROPERTY JEBENA_PROGRAMS "${subject} ${name}")
    add_dependencies(programs ${name})
  endforeach()
endfunction()
