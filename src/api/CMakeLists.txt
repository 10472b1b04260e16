jebena_library(api USES align)
# It is all that an installation of the Python package has to build.
add_dependencies(jebena_api jebena_ffmpeg jebena_tiff)
add_dependencies(programs jebena_api)
