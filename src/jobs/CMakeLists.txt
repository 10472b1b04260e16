jebena_library(jobs USES base)
