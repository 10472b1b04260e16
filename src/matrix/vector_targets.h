// To be included before Highway. These instruction sets are no faster than their neighbours in our loops over
// frames, and each would be compiled.
#pragma once

#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
