#pragma once

#include "core/connector/source.hpp"
#include "transports/file/input_file.hpp"

namespace frun {

/// Lends `feed` the bulk of a regular file straight from the page cache, a window at a time, since
/// copying bytes out of it costs about as much as decoding them. Starts at `start`, and returns
/// where it stopped, which is before `end`: the rest is to be read.
///
/// If the file shrinks meanwhile, the process says so and exits 1.
size_t lend_mapped_file(const InputFile& file, size_t start, size_t end, Feed& feed,
                        const std::stop_token& stop);

}  // namespace frun
