pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
find_package(nlohmann_json REQUIRED)

jebena_library(data USES base LINKS PkgConfig::ICU nlohmann_json::nlohmann_json)
