jebena_library(hmm USES base matrix table wfst)
# GCC vectorises loops of unknown length at this level only.
set_source_files_properties(aligned_frames.cc gaussian_stats.cc PROPERTIES COMPILE_OPTIONS -O3)
