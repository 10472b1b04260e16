# Without JEBENA_FUZZ this is not built, but the linter still learns how it would be.
add_executable(fuzz EXCLUDE_FROM_ALL targets.cc)
target_link_libraries(fuzz PRIVATE jebena_align jebena_bundle jebena_chain jebena_data jebena_lm jebena_work)
if(JEBENA_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  # No parser reaches it, and it takes longest to compile.
  target_compile_options(openfst_bridge PRIVATE -fno-sanitize=all -O0)
endif()
