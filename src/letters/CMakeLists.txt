pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)

jebena_library(letters USES criteria whisper image data lm LINKS PkgConfig::ICU)
# The loops over samples need the full vectoriser.
set_source_files_properties(effects.cc letter_features.cc PROPERTIES COMPILE_OPTIONS -O3)
