jebena_library(check USES data feat lm)
