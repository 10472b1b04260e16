# The back end's own objects on an emulated GPU, and the program that checks a real one.
if(NOT TARGET jebena_cuda)
  add_test(NAME cuda/none COMMAND ${CMAKE_COMMAND} -E echo "Skipped: this build has no CUDA module")
  set_tests_properties(cuda/none PROPERTIES LABELS cuda SKIP_REGULAR_EXPRESSION Skipped)
  add_custom_target(gpu_check COMMAND sh -c "! echo 'gpu-check needs the CUDA module: put nvcc 12 or later on the PATH' >&2" VERBATIM)
  return()
endif()
find_package(Boost REQUIRED COMPONENTS context)
pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
include_directories(..)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# A module like the real one, for JEBENA_GPU_MODULE; the tests link it, to see and set the emulator.
file(GLOB sources CONFIGURE_DEPENDS emulator/*.cc)
add_library(emulated_gpu SHARED ${sources})
target_link_libraries(emulated_gpu PUBLIC cuda_host PRIVATE Boost::context PkgConfig::OPENBLAS)
target_link_options(emulated_gpu PRIVATE LINKER:--wrap=dlopen LINKER:-Bsymbolic-functions)

file(GLOB sources CONFIGURE_DEPENDS check/*.cc)
add_library(gpu_trials STATIC ${sources})
target_link_libraries(gpu_trials PUBLIC jebena_train)
target_compile_options(gpu_trials PRIVATE -O0)

file(GLOB sources CONFIGURE_DEPENDS *_test.cc)
add_executable(cuda_test ${sources})
target_link_libraries(cuda_test PRIVATE emulated_gpu gpu_trials test_support GTest::gtest_main)
target_compile_definitions(cuda_test PRIVATE JEBENA_KERNEL_LIST="${PROJECT_SOURCE_DIR}/src/cuda/kernels/list.inc")
target_compile_options(cuda_test PRIVATE -O0)
add_test(NAME cuda/back_end COMMAND cuda_test --gtest_brief=1)
set_tests_properties(cuda/back_end PROPERTIES LABELS cuda TIMEOUT 600)

add_executable(unpacked-gpu-check gpu-check.cc)
target_link_libraries(unpacked-gpu-check PRIVATE gpu_trials)
target_compile_options(unpacked-gpu-check PRIVATE -O0)
set(packer ${PROJECT_SOURCE_DIR}/tools/pack_program.sh)
list(TRANSFORM JEBENA_LAYERS PREPEND jebena_ OUTPUT_VARIABLE packed)
list(FIND packed jebena_train last)
list(SUBLIST packed 0 ${last} packed)
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/gpu-check
  COMMAND ${packer} ${PROJECT_BINARY_DIR}/gpu-check $<TARGET_FILE:unpacked-gpu-check> $<TARGET_FILE:jebena_cuda>
  DEPENDS ${packer} unpacked-gpu-check jebena_train ${packed} VERBATIM)
add_custom_target(gpu_check ALL DEPENDS ${PROJECT_BINARY_DIR}/gpu-check)

foreach(name programs recipe)
  add_test(NAME cuda/${name} COMMAND ${BATS} --print-output-on-failure ${CMAKE_CURRENT_SOURCE_DIR}/${name}.bats)
  set_tests_properties(cuda/${name} PROPERTIES LABELS cuda TIMEOUT 900 ENVIRONMENT JEBENA_BIN=${PROJECT_BINARY_DIR}/bin)
endforeach()
