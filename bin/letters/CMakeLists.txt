jebena_programs(USES letter_search)
