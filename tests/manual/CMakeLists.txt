# The examples of docs/contributing/extending.md, compiled as the page says. Their rows go into copies of the two
# tables, which come first on the include path.
set(page ${PROJECT_SOURCE_DIR}/docs/contributing/extending.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)

# example(NAME START FILE): the code block that begins so becomes that file, or its last row.
function(example name start file)
  if(NOT text MATCHES "```cpp\n(${start}[^`]*)```")
    message(FATAL_ERROR "${page} has no example that begins with ${start}")
  endif()
  set(code "${CMAKE_MATCH_1}")
  if(file MATCHES "inc$")
    set(code "#include \"${PROJECT_SOURCE_DIR}/src/${file}\"\n${code}")
  endif()
  file(GENERATE OUTPUT ${name}/${file} CONTENT "${code}")
endfunction()
example(formula JEBENA_FORMULA device/formulas.inc)
example(layer JEBENA_COMPONENT layers/table.inc)
example(layer "#include \"layers" swiglu.cc)

add_executable(formula_example formula_test.cc)
# The program's own component.cc, with the longer table, takes the place of the library's.
add_executable(layer_example layer_test.cc ${CMAKE_CURRENT_BINARY_DIR}/layer/swiglu.cc
  ${PROJECT_SOURCE_DIR}/src/layers/component.cc)
target_link_libraries(layer_example PRIVATE jebena_model)
foreach(name formula layer)
  target_include_directories(${name}_example BEFORE PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_link_libraries(${name}_example PRIVATE test_support GTest::gtest_main)
  target_compile_options(${name}_example PRIVATE -O0)
  add_test(NAME manual/${name} COMMAND ${name}_example --gtest_brief=1)
  set_tests_properties(manual/${name} PROPERTIES LABELS unit)
endforeach()
