jebena_programs(USES feat)
