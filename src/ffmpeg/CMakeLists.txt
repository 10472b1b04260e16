pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavformat>=59 libavcodec libavutil libswresample)

jebena_module(ffmpeg USES feat LINKS PkgConfig::FFMPEG)
