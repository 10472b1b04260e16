find_package(GTest REQUIRED)
find_program(BATS bats REQUIRED)

add_library(test_support STATIC support/support.cc)
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC jebena_table GTest::gmock GTest::gtest)
set_source_files_properties(support/support.cc PROPERTIES
  COMPILE_DEFINITIONS JEBENA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# unit/NAME tests src/NAME. Its files compile as one, which parses GoogleTest once.
file(GLOB libraries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(library IN LISTS libraries)
  file(GLOB sources CONFIGURE_DEPENDS unit/${library}/*.cc)
  if(sources)
    add_executable(${library}_test ${sources})
    target_link_libraries(${library}_test PRIVATE jebena_${library} test_support GTest::gtest_main)
    target_compile_options(${library}_test PRIVATE -O0)
    set_target_properties(${library}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    add_test(NAME unit/${library} COMMAND ${library}_test --gtest_brief=1)
    set_tests_properties(unit/${library} PROPERTIES LABELS unit TIMEOUT 600)
  endif()
endforeach()

add_library(op_cases STATIC support/op_cases.cc)
target_include_directories(op_cases PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(op_cases PUBLIC jebena_layers)
target_compile_options(op_cases PRIVATE -O0)
target_link_libraries(ops_test PRIVATE op_cases)
# These make their graphs from configs.
foreach(library engine optim)
  target_link_libraries(${library}_test PRIVATE jebena_model)
endforeach()

foreach(kind programs interop recipes)
  file(GLOB scripts CONFIGURE_DEPENDS ${kind}/*.bats)
  foreach(script IN LISTS scripts)
    get_filename_component(name ${script} NAME_WE)
    add_test(NAME ${kind}/${name} COMMAND ${BATS} --print-output-on-failure ${script})
    set_tests_properties(${kind}/${name} PROPERTIES
      LABELS ${kind} TIMEOUT 1800 ENVIRONMENT JEBENA_BIN=${PROJECT_BINARY_DIR}/bin)
    # The sanitizers slow our matrix products some twenty times. The other kinds of test check those.
    if(JEBENA_SANITIZE AND kind STREQUAL recipes)
      set_property(TEST ${kind}/${name} APPEND PROPERTY ENVIRONMENT JEBENA_GEMM=openblas)
    endif()
  endforeach()
endforeach()

foreach(source interop/descent-probe.cc peers/onnx-probe.cc)
  get_filename_component(probe ${source} NAME_WE)
  add_executable(${probe} ${source})
  target_link_libraries(${probe} PRIVATE jebena_train op_cases)
  target_compile_options(${probe} PRIVATE -O0)
endforeach()
add_subdirectory(cuda)

add_subdirectory(fuzz)
