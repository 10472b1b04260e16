find_library(OPENFST_LIBRARY fst REQUIRED)
find_library(OPENFST_NGRAM_LIBRARY fstngram REQUIRED)
find_path(OPENFST_INCLUDE_DIR fst/fst.h REQUIRED)

# OpenFst 1.7 does not compile as C++20, so the one file that includes it is a target of its own.
add_library(openfst_bridge OBJECT openfst.cc)
set_target_properties(openfst_bridge PROPERTIES CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON)
target_include_directories(openfst_bridge SYSTEM PRIVATE ${OPENFST_INCLUDE_DIR})
target_include_directories(openfst_bridge PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(openfst_bridge PRIVATE fmt::fmt)

jebena_library(wfst USES table LINKS openfst_bridge ${OPENFST_NGRAM_LIBRARY} ${OPENFST_LIBRARY} ${CMAKE_DL_LIBS})
get_target_property(sources jebena_wfst SOURCES)
list(FILTER sources EXCLUDE REGEX "/openfst\\.cc$")
set_target_properties(jebena_wfst PROPERTIES SOURCES "${sources}")
