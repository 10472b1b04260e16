jebena_programs(USES bundle)
