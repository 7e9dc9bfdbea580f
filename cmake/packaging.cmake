include(GNUInstallDirs)

install(TARGETS retry)
install(FILES man/retry.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completions/retry.bash RENAME retry
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_retry DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
# Under /usr, Debian's zsh searches only vendor-completions.
install(FILES completions/_retry DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
install(FILES completions/retry.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME retry-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The retry maintainers")
set(CPACK_STRIP_FILES ON)

# Debian's own `retry` package has the same name and the same /usr/bin/retry.
set(CPACK_DEBIAN_PACKAGE_NAME retry-backoff)
set(CPACK_DEBIAN_PACKAGE_CONFLICTS retry)
set(CPACK_DEBIAN_PACKAGE_REPLACES retry)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
if(CMAKE_CROSSCOMPILING)
  string(REPLACE aarch64 arm64 architecture ${CMAKE_SYSTEM_PROCESSOR})
  string(REPLACE x86_64 amd64 CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${architecture})
endif()
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Every attempt reads the same input, a pipe gets only the last attempt's
output, and a timeout or a signal terminates all descendant processes.")
if(NOT link_statically)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
