pkg_check_modules(ICU_REGEX REQUIRED IMPORTED_TARGET icu-i18n icu-uc)

jebena_library(whisper USES model feat LINKS PkgConfig::ICU_REGEX)
