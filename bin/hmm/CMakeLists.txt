jebena_programs(USES hmm)
target_link_libraries(ali-to-textgrids PRIVATE jebena_align)
