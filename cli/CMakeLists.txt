add_subdirectory(http)
add_subdirectory(manual)

file(GLOB sources CONFIGURE_DEPENDS *.cpp export/*.cpp)
add_executable(feldera-run ${sources})
target_link_libraries(feldera-run
                      PRIVATE frun_http frun_manual frun_runtime frun_formats frun_transports)
target_compile_definitions(feldera-run PRIVATE FRUN_VERSION="${PROJECT_VERSION}")
set_target_properties(feldera-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Sanitizers bring their own allocator.
if(NOT FRUN_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_link_libraries(feldera-run PRIVATE mimalloc)
endif()

# For --version: the libraries that it asks, and the versions of those that cannot tell.
target_link_libraries(feldera-run
                      PRIVATE rdkafka CURL::libcurl PkgConfig::libcrypto PkgConfig::libpq
                              PkgConfig::zmq ZLIB::ZLIB PkgConfig::zstd LibLZMA::LibLZMA
                              BZip2::BZip2 PkgConfig::gmp PkgConfig::utf8proc)
set(built_with "${CMAKE_CXX_COMPILER_ID} C++ ${CMAKE_CXX_COMPILER_VERSION}")
foreach(library absl CLI11 fmt hiredis mimalloc protobuf pugixml simdjson snappy xxhash yaml-cpp)
  if(${library}_VERSION)
    string(APPEND built_with ",${library} ${${library}_VERSION}")
  endif()
endforeach()
target_compile_definitions(feldera-run PRIVATE FRUN_BUILT_WITH="${built_with}")

# The rest is for builds that can be installed.
if(FRUN_SANITIZE)
  return()
endif()

if(FRUN_HAS_AVX2 AND NOT FRUN_PORTABLE)
  add_library(processor_check OBJECT processor/check.cpp)
  target_compile_options(processor_check PRIVATE -march=x86-64)
  target_link_libraries(feldera-run PRIVATE processor_check)
endif()

add_custom_command(
  TARGET feldera-run POST_BUILD
  COMMAND feldera-run manual > feldera-run.1
  COMMAND feldera-run completion bash > feldera-run.bash
  COMMAND feldera-run completion zsh > feldera-run.zsh
  COMMAND feldera-run completion fish > feldera-run.fish
  VERBATIM)
