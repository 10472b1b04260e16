pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy)

jebena_library(gmm USES base matrix table hmm LINKS PkgConfig::HIGHWAY)
