jebena_programs(USES letters criteria)
