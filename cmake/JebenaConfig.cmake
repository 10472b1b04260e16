# find_package(Jebena) gives a target Jebena::NAME for each library of src/, such as Jebena::bundle.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(fmt)
include(${CMAKE_CURRENT_LIST_DIR}/JebenaTargets.cmake)
