# SentencePiece and OpenFst define globals of the same names, so no program may link both this and wfst.
# Not through pkg-config: Debian 13's file asks for protobuf's headers, which the package does not bring.
find_library(SENTENCEPIECE sentencepiece REQUIRED)
find_library(SENTENCEPIECE_TRAINER sentencepiece_train REQUIRED)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)

jebena_library(text USES data LINKS ${SENTENCEPIECE} ${SENTENCEPIECE_TRAINER} PkgConfig::ICU)
