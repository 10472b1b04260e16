// The fixed transform in front of a network is made by the same LDA as that of the GMMs.
#pragma once

#include "gmm/lda.h"
