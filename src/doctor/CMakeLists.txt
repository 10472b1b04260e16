pkg_check_modules(CHECKED REQUIRED IMPORTED_TARGET openblas sndfile soxr)

jebena_library(doctor USES device jobs LINKS PkgConfig::CHECKED)
