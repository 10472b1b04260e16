jebena_library(work USES data)
