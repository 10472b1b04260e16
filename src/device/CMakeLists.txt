pkg_check_modules(HIGHWAY REQUIRED IMPORTED_TARGET libhwy>=1.0)

jebena_library(device USES base matrix LINKS PkgConfig::HIGHWAY ${CMAKE_DL_LIBS})
