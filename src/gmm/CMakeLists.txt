pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)

jebena_library(gmm USES base matrix table hmm)
# Public, so that the tests can choose the instruction set.
target_link_libraries(jebena_gmm PUBLIC $<BUILD_INTERFACE:PkgConfig::HIGHWAY>)
# Loops over the dimensions of a frame are vectorised only at this level. No sum changes its order.
target_compile_options(jebena_gmm PRIVATE $<$<CONFIG:Release>:-O3>)
