cmake_minimum_required(VERSION 3.22)
project(Jebena VERSION 0.1.0 LANGUAGES CXX)

option(JEBENA_TESTS "Build the tests and benchmarks" ON)
option(JEBENA_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CCACHE})
endif()

# Fused multiply-adds appear only where the source asks for them, so results do not follow the optimiser.
add_compile_options(-Wall -Wextra -Wno-sign-compare -ffp-contract=off -fno-semantic-interposition
                    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= $<$<BOOL:${JEBENA_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed LINKER:--no-undefined)
include(cmake/sanitizers.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)

include(cmake/layers.cmake)
include(cmake/targets.cmake)
jebena_add_folders(src)
jebena_add_folders(bin)
include(cmake/install.cmake)
if(JEBENA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
