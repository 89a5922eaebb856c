# What `cmake --install` installs, and through debian.cmake what `cpack` packs.

if(FRUN_SANITIZE OR FRUN_RDKAFKA_PREFIX)
  install(CODE [[message(FATAL_ERROR "A build with a sanitizer or with conda's librdkafka runs "
                                     "only where it was built. Install release or portable.")]])
  return()
endif()

include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR})
set(generated ${PROJECT_BINARY_DIR}/cli/feldera-run)

install(TARGETS feldera-run)
install(FILES core/functions/native/feldera_run.h TYPE INCLUDE)

install(FILES ${generated}.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${generated}.bash DESTINATION ${data}/bash-completion/completions RENAME feldera-run)
install(FILES ${generated}.zsh DESTINATION ${data}/zsh/site-functions RENAME _feldera-run)
install(FILES ${generated}.fish DESTINATION ${data}/fish/vendor_completions.d)

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
# Without what running the examples in the checkout leaves among them.
install(DIRECTORY configs DESTINATION ${data}/feldera-run
        PATTERN *.sh PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                 WORLD_READ WORLD_EXECUTE
        PATTERN .* EXCLUDE
        PATTERN *.rejects.jsonl EXCLUDE
        PATTERN *.so EXCLUDE)

# The docs link to the examples, which are not among them because slim systems drop share/doc.
file(RELATIVE_PATH configs_from_docs ${CMAKE_INSTALL_FULL_DOCDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/feldera-run/configs)
file(CREATE_LINK ${configs_from_docs} ${PROJECT_BINARY_DIR}/cli/configs SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/cli/configs TYPE DOC)

include(${CMAKE_CURRENT_LIST_DIR}/debian.cmake)
