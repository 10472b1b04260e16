jebena_library(ops USES engine)
