# unit/FOLDER/*.cpp tests the library frun_FOLDER, as the program FOLDER_tests.
add_library(unit_main OBJECT unit/main.cpp)
add_custom_target(unit_tests)
enable_testing()

# unit/reference generates docs/reference.md from every declared option.
add_library(frun_reference INTERFACE)
target_link_libraries(frun_reference INTERFACE frun_spec frun_formats frun_transports)
target_compile_definitions(frun_reference
                           INTERFACE FRUN_REFERENCE_PAGE="${PROJECT_SOURCE_DIR}/docs/reference.md")

# unit/recovery runs whole pipelines on a file system that fails.
add_library(frun_recovery INTERFACE)
target_link_libraries(frun_recovery INTERFACE frun_runtime frun_formats frun_transports)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS unit/${folder}/*.cpp)
  if(sources)
    add_executable(${folder}_tests ${sources})
    target_link_libraries(${folder}_tests PRIVATE unit_main frun_${folder})
    add_dependencies(unit_tests ${folder}_tests)
    add_test(NAME ${folder} COMMAND ${folder}_tests)
  endif()
endforeach()

target_compile_definitions(functions_tests
                           PRIVATE FRUN_FUNCTIONS_PAGE="${PROJECT_SOURCE_DIR}/docs/functions.md")

if(FRUN_FUZZ)
  add_subdirectory(fuzz)
endif()
