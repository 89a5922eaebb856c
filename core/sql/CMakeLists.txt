frun_library(sql frun_data absl::strings PkgConfig::utf8proc)

# Lemon fails on any conflict in the grammar.
find_program(LEMON lemon REQUIRED)
set(grammar ${CMAKE_CURRENT_BINARY_DIR}/grammar.c)
add_custom_command(
  OUTPUT ${grammar}
  COMMAND ${LEMON} -q -d${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/grammar.y
  DEPENDS grammar.y
  VERBATIM)
set_source_files_properties(${grammar} PROPERTIES LANGUAGE CXX SKIP_UNITY_BUILD_INCLUSION ON)
target_sources(frun_sql PRIVATE ${grammar})
