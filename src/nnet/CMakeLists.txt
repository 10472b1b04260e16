jebena_library(nnet USES compute table hmm)
