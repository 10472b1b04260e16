jebena_library(gmm USES base matrix table hmm)
# Loops over the dimensions of a frame are vectorised only at this level. No sum changes its order.
target_compile_options(jebena_gmm PRIVATE $<$<CONFIG:Release>:-O3>)
