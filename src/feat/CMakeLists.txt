pkg_check_modules(AUDIO REQUIRED IMPORTED_TARGET sndfile soxr kissfft-float)

jebena_library(feat USES table LINKS PkgConfig::AUDIO)
# The loops over a frame's samples need the full vectoriser.
set_source_files_properties(mel_features.cc spectrum.cc transforms.cc PROPERTIES COMPILE_OPTIONS -O3)
