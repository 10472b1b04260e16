// Loading this library tells OpenBLAS to use one thread, since our own pools share out the work.
#pragma once

namespace jebena {

// Undoes that, for a library of ours that another program has loaded.
void GiveBackBlasThreads();

}  // namespace jebena
