jebena_library(report USES decoder jobs)
