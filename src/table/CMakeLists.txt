jebena_library(table USES base matrix)
