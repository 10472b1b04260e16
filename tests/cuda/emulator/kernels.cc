// The text that nvcc compiles, compiled for the host.
#include "cuda/emulator/dialect.h"
#include "cuda/kernels/list.inc"
