jebena_programs(USES model decoder)
