jebena_library(device USES base matrix LINKS ${CMAKE_DL_LIBS})
