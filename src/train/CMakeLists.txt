find_package(ZLIB REQUIRED)
jebena_library(train USES chain criteria decoder letters optim LINKS ZLIB::ZLIB)
