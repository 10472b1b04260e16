find_package(nlohmann_json 3.10 REQUIRED)

jebena_library(model USES layers hmm hub LINKS nlohmann_json::nlohmann_json)
set_source_files_properties(returnn.cc PROPERTIES COMPILE_OPTIONS -O0)  # Slow to optimise, and run once.
