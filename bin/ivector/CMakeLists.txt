jebena_programs(USES ivector)
