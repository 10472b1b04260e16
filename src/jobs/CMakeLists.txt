jebena_library(jobs USES base LINKS ${CMAKE_DL_LIBS})
