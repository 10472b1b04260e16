jebena_library(decoder USES gmm hmm lm wfst)
