jebena_programs(USES decoder)
