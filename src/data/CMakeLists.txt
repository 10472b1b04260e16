pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(PUGIXML REQUIRED IMPORTED_TARGET pugixml)
find_package(nlohmann_json REQUIRED)

jebena_library(data USES base LINKS PkgConfig::ICU PkgConfig::PUGIXML nlohmann_json::nlohmann_json)
