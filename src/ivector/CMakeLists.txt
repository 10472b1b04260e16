jebena_library(ivector USES gmm feat)
# The loops over Gaussians and packed matrices need the full vectoriser.
set_source_files_properties(ubm.cc online_ivectors.cc PROPERTIES COMPILE_OPTIONS -O3)
