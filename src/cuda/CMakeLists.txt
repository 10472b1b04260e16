# The CUDA back end: a module that programs load on demand, built where there is nvcc. Only the kernels need nvcc.
# The rest is ordinary C++ over NVIDIA's headers, and the tests link those same objects with an emulator.
option(JEBENA_CUDA "Build the CUDA module if nvcc is found" ON)
set(JEBENA_CUDA_ARCHITECTURES "75;80;86;89;90" CACHE STRING "Compute capabilities, lowest first; the last also as PTX")

if(JEBENA_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()
if(NOT JEBENA_CUDA OR NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  message(STATUS "No CUDA module: it needs nvcc 12 or later, and JEBENA_CUDA=ON")
  return()
endif()
include(${PROJECT_SOURCE_DIR}/cmake/nvcc_host.cmake)
jebena_find_nvcc_host(${CUDAToolkit_NVCC_EXECUTABLE} host_compiler)
if(NOT host_compiler)
  message(WARNING "No CUDA module, so no GPU will be used: nvcc ${CUDAToolkit_VERSION} takes none of the C++ compilers here. "
                  "Install an older one, such as g++-12, or name one in CUDAHOSTCXX.")
  return()
endif()
message(STATUS "CUDA ${CUDAToolkit_VERSION}, over ${host_compiler}, for the architectures ${JEBENA_CUDA_ARCHITECTURES}")

file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(JOIN JEBENA_CUDA_ARCHITECTURES "," architectures)
add_library(cuda_host OBJECT ${sources})
target_link_libraries(cuda_host PUBLIC jebena_device ${CMAKE_DL_LIBS})
target_include_directories(cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_compile_definitions(cuda_host PRIVATE JEBENA_CUDA_ARCHITECTURES="${architectures}")
target_compile_options(cuda_host PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
set_target_properties(cuda_host PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

set(flags -std=c++20 --expt-relaxed-constexpr --fmad=false --resource-usage -Xcompiler=-fPIC -ccbin ${host_compiler})
foreach(architecture IN LISTS JEBENA_CUDA_ARCHITECTURES)
  list(APPEND flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
list(GET JEBENA_CUDA_ARCHITECTURES -1 newest)
list(APPEND flags -gencode=arch=compute_${newest},code=compute_${newest})
if(JEBENA_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()
# The log has each kernel's registers and spills, which a test reads.
file(GLOB kernel_text CONFIGURE_DEPENDS kernels/*)
set(log ${PROJECT_BINARY_DIR}/cuda_kernels.log)
add_custom_command(OUTPUT kernels.o BYPRODUCTS ${log}
  COMMAND sh -c "\"$@\" 2>\"$0\" || ! cat \"$0\"" ${log} ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE} ${flags}
    -I${PROJECT_SOURCE_DIR}/src -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels/kernels.cu -o kernels.o
  DEPENDS ${kernel_text} ../base/random.h ../device/orthonormal_rule.h ../device/formula.h ../device/formulas.inc ../device/formula_rules.inc
  COMMENT "Building the CUDA kernels for ${architectures}" VERBATIM)

# The runtime is inside it, and cuBLAS is loaded by hand: first from LD_LIBRARY_PATH, then from this toolkit.
add_library(jebena_cuda MODULE ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
jebena_check_layer(cuda device)
target_link_libraries(jebena_cuda PRIVATE cuda_host CUDA::cudart_static)
target_link_options(jebena_cuda PRIVATE LINKER:--exclude-libs,ALL LINKER:--enable-new-dtags)
set_target_properties(jebena_cuda PROPERTIES LINKER_LANGUAGE CXX
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN;${CUDAToolkit_LIBRARY_DIR}")
install(TARGETS jebena_cuda LIBRARY DESTINATION ${JEBENA_HOME}/lib)
add_dependencies(programs jebena_cuda)
