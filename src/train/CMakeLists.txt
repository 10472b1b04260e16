jebena_library(train USES chain criteria decoder letters nnet)
