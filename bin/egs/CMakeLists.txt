jebena_programs(USES chain nnet)
