jebena_programs(USES adapt align doctor report)
