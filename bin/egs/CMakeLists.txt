jebena_programs(USES chain)
