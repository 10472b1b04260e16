jebena_library(decoder USES hmm wfst)
