# CPack runs this on the installed tree before it packs it: where Debian's policy differs from
# `cmake --install`.

set(share ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/share)
set(doc ${share}/doc/feldera-run)

file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
file(RENAME ${doc}/LICENSE ${doc}/copyright)

# SOURCE_DATE_EPOCH sets this, as it does the times of the files.
string(TIMESTAMP date "%a, %d %b %Y %H:%M:%S +0000" UTC)
file(WRITE ${doc}/changelog "feldera-run (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * Built from source. The repository's log lists the changes.

 -- ${CPACK_PACKAGE_CONTACT}  ${date}
")

execute_process(COMMAND gzip --best --no-name ${doc}/changelog ${share}/man/man1/feldera-run.1
                COMMAND_ERROR_IS_FATAL ANY)

# Whatever the umask was.
execute_process(COMMAND chmod --recursive u=rwX,go=rX ${CPACK_TEMPORARY_DIRECTORY}
                COMMAND_ERROR_IS_FATAL ANY)
