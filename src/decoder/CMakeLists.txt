jebena_library(decoder USES gmm hmm wfst)
