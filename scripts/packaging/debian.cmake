# The Debian package that `cpack` makes.

set(CPACK_PACKAGE_CONTACT "The feldera-run authors <feldera-run@example.org>"
    CACHE STRING "The Debian package's maintainer")

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian_layout.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "feldera-run reads a program in Feldera's SQL and a list of connectors, keeps
the views up to date incrementally, and streams their changes to files, Kafka,
PostgreSQL and other sinks. It is one program, with no server to set up and no
compile step.")

# dpkg-shlibdeps finds what is linked. Time zones and trusted certificates are read as files, and
# Kafka's Kerberos is a plug-in.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, tzdata")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libsasl2-modules-gssapi-mit)

include(CPack)
