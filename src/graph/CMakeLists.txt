jebena_library(graph USES hmm lm wfst)
