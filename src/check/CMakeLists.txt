jebena_library(check USES data feat image lm)
