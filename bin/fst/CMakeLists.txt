jebena_programs(USES graph)
