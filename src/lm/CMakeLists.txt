find_package(Boost REQUIRED COMPONENTS locale)

jebena_library(lm USES wfst LINKS Boost::locale)
