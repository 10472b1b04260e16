jebena_programs(USES work)
