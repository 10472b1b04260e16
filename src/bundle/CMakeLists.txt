find_package(nlohmann_json 3 REQUIRED)

jebena_library(bundle USES graph ivector jobs letter_search LINKS nlohmann_json::nlohmann_json)
