jebena_programs(USES chain model)
