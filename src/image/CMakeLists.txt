pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET libpng libjpeg libexif pugixml)

jebena_library(image USES table data LINKS PkgConfig::IMAGES)
