jebena_programs(USES bundle doctor report)
