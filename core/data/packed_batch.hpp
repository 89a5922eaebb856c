#pragma once

#include "core/data/batch.hpp"
#include "core/data/packed_bytes.hpp"

// A batch as stored state and repartition topics have it, in the terms of packed_bytes.hpp:
//
//     batch:   u32 rows | u32 columns | column ... | weights
//     weights: bool, and if it is true, a column; else they are all 1
//     column:  u8 physical type | bool, and if it is true, a u64 of validity for each 64 rows |
//              a value for each row

namespace frun {

void pack_batch(const Batch& rows, Packer& out);

/// Its columns are all flat, and their strings point into `bytes`, which `memory` keeps alive.
Batch unpack_batch(std::string_view bytes, const Keepalive& memory);

}  // namespace frun
