jebena_library(criteria USES nnet)
