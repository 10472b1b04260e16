jebena_programs(USES data)
target_link_libraries(import-data-dir PRIVATE jebena_align)
target_link_libraries(clean-data-dir PRIVATE jebena_align)
