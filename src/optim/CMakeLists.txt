jebena_library(optim USES engine)
