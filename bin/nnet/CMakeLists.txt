jebena_programs(USES model decoder)
target_link_libraries(online2-wav-nnet3-latgen-faster PRIVATE jebena_bundle)
