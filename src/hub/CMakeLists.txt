find_package(nlohmann_json 3.10 REQUIRED)

jebena_library(hub USES matrix LINKS nlohmann_json::nlohmann_json)
