jebena_library(lm USES wfst)
