jebena_library(layers USES ops table)
