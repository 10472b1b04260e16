jebena_programs(USES data)
