jebena_library(chain USES table wfst hmm gmm)
