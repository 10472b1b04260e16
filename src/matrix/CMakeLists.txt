pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)

jebena_library(matrix USES base LINKS PkgConfig::OPENBLAS)
