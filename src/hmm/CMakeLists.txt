jebena_library(hmm USES base matrix table)
