jebena_programs(USES hmm)
