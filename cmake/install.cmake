# An installation can be moved as a whole. All that runs is under libexec/jebena, where it shadows no Kaldi, and
# finds the rest by relative paths:
#
#   bin/jebena                                  a link to the launcher
#   libexec/jebena/{bin,lib,steps,utils,egs}    as in the source and build trees
#   include/jebena, lib/cmake/Jebena            for find_package(Jebena)
#   include/jebena.h, lib/pkgconfig             for C

# The launcher lists the programs by the folders of bin/ that they come from.
get_property(programs GLOBAL PROPERTY JEBENA_PROGRAMS)
list(JOIN programs "\n" programs)
file(CONFIGURE OUTPUT programs.txt CONTENT "# jebena @PROJECT_VERSION@\n@programs@\n" @ONLY)
file(GENERATE OUTPUT bin/jebena
  CONTENT "#!/usr/bin/env bash\nJEBENA_BIN='${PROJECT_BINARY_DIR}/bin' exec '${PROJECT_SOURCE_DIR}/utils/jebena' \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

install(FILES ${PROJECT_BINARY_DIR}/programs.txt DESTINATION ${JEBENA_HOME})
install(DIRECTORY steps utils DESTINATION ${JEBENA_HOME} USE_SOURCE_PERMISSIONS)
# A recipe that was run in the source tree has left its work there.
install(DIRECTORY egs DESTINATION ${JEBENA_HOME} USE_SOURCE_PERMISSIONS
  REGEX "/egs/[^/]+/(data|exp|downloads|RESULTS|report\\.html)$" EXCLUDE)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
file(CREATE_LINK ../${JEBENA_HOME}/utils/jebena ${PROJECT_BINARY_DIR}/links/jebena SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION bin)
install(FILES utils/completion.bash DESTINATION share/bash-completion/completions RENAME jebena)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/jebena)
install(DIRECTORY docs DESTINATION share/doc/jebena)

install(FILES src/api/jebena.h DESTINATION include)
configure_file(cmake/jebena.pc.in jebena.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/jebena.pc DESTINATION lib/pkgconfig)

# The Python package has the C interface, and all that is below it, within it.
set(below_api api align bundle graph ivector jobs letter_search decoder letters whisper criteria model layers chain ops
  gmm engine image feat lm hmm hub device wfst data table matrix base ffmpeg tiff)
list(TRANSFORM below_api PREPEND jebena_)
install(TARGETS ${below_api} LIBRARY DESTINATION jebena/lib COMPONENT python EXCLUDE_FROM_ALL)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(JebenaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
# The headers that the manual names, and those that they include.
set(headers base/program.h table/table.h bundle/stream.h decoder/align_words.h decoder/bayes_risk.h
  letter_search/letter_decoder.h)
set(installed)
while(headers)
  list(POP_FRONT headers header)
  if(NOT header IN_LIST installed)
    list(APPEND installed ${header})
    get_filename_component(folder ${header} DIRECTORY)
    install(FILES src/${header} DESTINATION include/jebena/${folder})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${header})
    file(STRINGS src/${header} included REGEX "^#include \"")
    list(TRANSFORM included REPLACE "^#include \"([^\"]+)\".*" "\\1")
    list(APPEND headers ${included})
  endif()
endwhile()
install(EXPORT JebenaTargets NAMESPACE Jebena:: DESTINATION lib/cmake/Jebena)
install(FILES cmake/JebenaConfig.cmake ${PROJECT_BINARY_DIR}/JebenaConfigVersion.cmake DESTINATION lib/cmake/Jebena)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME jebena)
set(CPACK_PACKAGE_CONTACT "The Jebena maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Trains speech and handwriting recognisers, with Kaldi's commands and formats")
set(CPACK_PACKAGE_DESCRIPTION "Run 'jebena' for its commands, programs and recipes.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "bash (>= 5), mawk | gawk, curl, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, libfmt-dev")
include(CPack)
