jebena_programs(USES align doctor report)
