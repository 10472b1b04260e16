jebena_programs(USES jobs)
