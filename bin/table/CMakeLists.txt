jebena_programs(USES table)
