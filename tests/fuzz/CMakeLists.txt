# Without JEBENA_FUZZ this is not built, but the linter still learns how it would be.
add_executable(fuzz EXCLUDE_FROM_ALL targets.cc)
target_link_libraries(fuzz PRIVATE jebena_align jebena_bundle jebena_chain jebena_data jebena_lm jebena_work)
if(JEBENA_FUZZ)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  # No parser reaches it, and it takes longest to compile.
  target_compile_options(openfst_bridge PRIVATE -fno-sanitize=all -O0)
  # Instrumenting the CPU's kernels takes clang over ten minutes. 'make sanitize' covers them.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/device/cpu/kernels.cc TARGET_DIRECTORY jebena_device
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
endif()
