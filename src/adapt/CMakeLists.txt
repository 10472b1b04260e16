jebena_library(adapt USES bundle graph)
