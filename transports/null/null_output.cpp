#include "transports/null/null_output.hpp"

#include "core/connector/registry.hpp"

namespace frun {
namespace {

struct NullOutputOptions {};

class NullOutput final : public Sink {
 public:
  explicit NullOutput(NullOutputOptions /*options*/) {}

  SinkInfo info() const override { return {.discards = true}; }
  void open() override {}
  void write(const OutputChunk& /*chunk*/) override {}
  void flush() override {}
  void close() override {}
};

}  // namespace

void register_null_output(ConnectorRegistry& registry) {
  registry.add_output<NullOutput>(ConnectorSpec<NullOutputOptions>(
      "null_output", "Computes every column of the view, and writes nothing."));
}

}  // namespace frun
