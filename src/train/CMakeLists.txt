find_package(ZLIB REQUIRED)
jebena_library(train USES chain criteria decoder letters nnet LINKS ZLIB::ZLIB)
