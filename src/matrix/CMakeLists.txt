pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy>=1.0)

jebena_library(matrix USES base LINKS PkgConfig::OPENBLAS)
# Public, so that the tests can choose the instruction set.
target_link_libraries(jebena_matrix PUBLIC $<BUILD_INTERFACE:PkgConfig::HIGHWAY>)
