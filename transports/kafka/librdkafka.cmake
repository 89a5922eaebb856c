# Defines the target rdkafka: the system's librdkafka, or that of a conda environment.

set(FRUN_RDKAFKA_PREFIX "" CACHE PATH "A conda environment whose librdkafka to use")
add_library(rdkafka INTERFACE)

if(NOT FRUN_RDKAFKA_PREFIX)
  pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka)
  target_link_libraries(rdkafka INTERFACE PkgConfig::rdkafka)
  return()
endif()

# The environment also has its own OpenSSL, libcurl and libstdc++, which must not replace the
# system's. So the build sees only a folder of links to what the system lacks.
set(rdkafka_links ${CMAKE_BINARY_DIR}/rdkafka)
file(MAKE_DIRECTORY ${rdkafka_links})
foreach(path include/librdkafka lib/librdkafka.so.1 lib/libsasl2.so.3)
  if(NOT EXISTS ${FRUN_RDKAFKA_PREFIX}/${path})
    message(FATAL_ERROR "${FRUN_RDKAFKA_PREFIX} has no ${path}; install conda-forge's librdkafka")
  endif()
  cmake_path(GET path FILENAME name)
  file(CREATE_LINK ${FRUN_RDKAFKA_PREFIX}/${path} ${rdkafka_links}/${name} SYMBOLIC)
endforeach()
target_include_directories(rdkafka SYSTEM INTERFACE ${rdkafka_links})
target_link_libraries(rdkafka INTERFACE ${rdkafka_links}/librdkafka.so.1)
