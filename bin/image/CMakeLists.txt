jebena_programs(USES image)
