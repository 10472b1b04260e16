jebena_programs(USES text)
