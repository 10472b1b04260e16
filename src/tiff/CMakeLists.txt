pkg_check_modules(TIFF REQUIRED IMPORTED_TARGET libtiff-4)

jebena_module(tiff USES image LINKS PkgConfig::TIFF tiffxx)
