option(JEBENA_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(JEBENA_FUZZ "The same, with libFuzzer's coverage; needs clang" OFF)
option(JEBENA_SANITIZE_THREADS "Build with the thread sanitizer" OFF)

if(JEBENA_SANITIZE_THREADS)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread LINKER:-z,undefs)
endif()

if(JEBENA_SANITIZE OR JEBENA_FUZZ)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
                      $<$<BOOL:${JEBENA_FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  # The libraries find the sanitizers' runtime in the program.
  add_link_options(-fsanitize=address,undefined LINKER:-z,undefs)
endif()

# Optimising instrumented code is slow, and these spend little of the tests' time.
function(jebena_leave_unoptimised)
  foreach(name IN LISTS ARGN)
    target_compile_options(${name} PRIVATE -O0)
  endforeach()
endfunction()
if(JEBENA_SANITIZE OR JEBENA_SANITIZE_THREADS)
  cmake_language(DEFER CALL jebena_leave_unoptimised openfst_bridge jebena_bundle jebena_chain jebena_check jebena_doctor
    jebena_graph jebena_hmm jebena_image jebena_letter_search jebena_lm jebena_report jebena_train)
endif()
