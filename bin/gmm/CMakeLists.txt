jebena_programs(USES gmm decoder)
