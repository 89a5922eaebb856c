add_subdirectory(http)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(feldera-run ${sources})
target_link_libraries(feldera-run PRIVATE frun_http frun_runtime frun_formats frun_transports)
target_compile_definitions(feldera-run PRIVATE FRUN_VERSION="${PROJECT_VERSION}")
set_target_properties(feldera-run PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Sanitizers bring their own allocator.
if(NOT FRUN_SANITIZE)
  find_package(mimalloc REQUIRED)
  target_link_libraries(feldera-run PRIVATE mimalloc)
endif()
