jebena_programs(USES check letter_search)
