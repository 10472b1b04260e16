jebena_library(decoder USES hmm lm wfst)
