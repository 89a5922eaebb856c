# Each NAME_fuzzer is a libFuzzer program; scripts/fuzz runs them.
function(frun_fuzzer name source)
  add_executable(${name}_fuzzer ${source})
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endfunction()

frun_fuzzer(sql sql_fuzzer.cpp frun_plan)
frun_fuzzer(spec spec_fuzzer.cpp frun_spec frun_formats frun_transports)

# One program serves all formats, and tells by its own name which is meant.
add_library(decoder_fuzzing OBJECT decoder_fuzzer.cpp decoder_cases.cpp)
target_link_libraries(decoder_fuzzing PUBLIC frun_formats frun_plan)
foreach(format json csv raw avro protobuf xml)
  frun_fuzzer(${format} $<TARGET_OBJECTS:decoder_fuzzing> frun_formats frun_plan)
  set_target_properties(${format}_fuzzer PROPERTIES LINKER_LANGUAGE CXX)
endforeach()
