jebena_library(engine USES device)
