pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)

jebena_library(data USES base LINKS PkgConfig::ICU)
