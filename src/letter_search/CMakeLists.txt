jebena_library(letter_search USES criteria decoder letters lm)
