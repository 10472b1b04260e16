jebena_library(train USES chain nnet)
