pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

jebena_library(table USES base matrix LINKS PkgConfig::XXHASH)
