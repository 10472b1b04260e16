find_package(nlohmann_json 3 REQUIRED)

jebena_library(align USES bundle LINKS nlohmann_json::nlohmann_json)
