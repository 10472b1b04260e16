find_package(Boost REQUIRED COMPONENTS iostreams)
pkg_check_modules(ICU REQUIRED IMPORTED_TARGET icu-uc)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

jebena_library(base LINKS Boost::iostreams PkgConfig::ICU PkgConfig::XXHASH ${CMAKE_DL_LIBS})
target_link_libraries(jebena_base PUBLIC fmt::fmt Threads::Threads)
set_source_files_properties(log.cc PROPERTIES COMPILE_DEFINITIONS JEBENA_VERSION="${PROJECT_VERSION}")
