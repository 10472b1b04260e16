jebena_programs(USES nnet decoder)
