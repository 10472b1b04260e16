jebena_library(report USES data decoder jobs letter_search)
