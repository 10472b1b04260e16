jebena_library(data USES base)
