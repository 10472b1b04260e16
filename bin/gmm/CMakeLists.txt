jebena_programs(USES gmm)
