jebena_programs(USES train)
