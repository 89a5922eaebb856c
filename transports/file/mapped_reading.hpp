#pragma once

#include "core/connector/source.hpp"
#include "transports/file/input_file.hpp"

namespace frun {

/// Lends `feed` the bulk of a regular file straight from the page cache, a window at a time, since
/// copying bytes out of it costs about as much as decoding them. Starts at the file's position, and
/// leaves that at the first byte not taken: the rest, which includes the file's end, is to be read.
/// Returns how many bytes it took, at most `limit`.
///
/// If the file shrinks meanwhile, the process says so and exits 1.
size_t lend_mapped_file(const InputFile& file, size_t limit, Feed& feed,
                        const std::stop_token& stop);

}  // namespace frun
