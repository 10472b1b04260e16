jebena_programs(USES lm)
