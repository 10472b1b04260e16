pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)

jebena_library(compute USES base matrix LINKS PkgConfig::HIGHWAY)
