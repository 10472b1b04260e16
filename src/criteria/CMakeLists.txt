jebena_library(criteria USES engine chain)
