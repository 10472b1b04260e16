find_library(OPENFST_LIBRARY fst REQUIRED)
find_path(OPENFST_INCLUDE_DIR fst/fst.h REQUIRED)

jebena_library(wfst USES table LINKS ${OPENFST_LIBRARY} ${CMAKE_DL_LIBS})
target_include_directories(jebena_wfst SYSTEM PRIVATE ${OPENFST_INCLUDE_DIR})
# OpenFst 1.7 does not compile as C++20.
set_source_files_properties(openfst.cc PROPERTIES COMPILE_OPTIONS -std=c++17 SKIP_UNITY_BUILD_INCLUSION ON)
