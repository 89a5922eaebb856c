#include "core/functions/families/md5.hpp"

#include <bit>
#include <cmath>

#include "core/data/text_scanner.hpp"
#include "core/data/unaligned.hpp"

namespace frun {
namespace {

constexpr size_t kMd5BlockSize = 64;
using Md5State = std::array<uint32_t, 4>;

void absorb_md5_block(Md5State& state, const char* block) {
  static const auto kSines = [] {
    std::array<uint32_t, 64> sines{};
    for (size_t i = 0; i < sines.size(); ++i) {
      sines[i] = static_cast<uint32_t>(std::abs(std::sin(static_cast<double>(i + 1))) * 0x1p32);
    }
    return sines;
  }();
  constexpr std::array kRotations{7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};
  auto [a, b, c, d] = state;
#pragma GCC unroll 64
  for (size_t i = 0; i < 64; ++i) {
    const size_t round = i / 16;
    const std::array mixes{(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
    const std::array words{i, 5 * i + 1, 3 * i + 5, 7 * i};
    const uint32_t sum =
        a + mixes[round] + kSines[i] + load_unaligned<uint32_t>(block + 4 * (words[round] % 16));
    a = d;
    d = c;
    c = b;
    b += std::rotl(sum, kRotations[4 * round + i % 4]);
  }
  state = {state[0] + a, state[1] + b, state[2] + c, state[3] + d};
}

}  // namespace

std::array<char, 16> md5_digest(std::string_view bytes) {
  Md5State state{0x6745'2301, 0xefcd'ab89, 0x98ba'dcfe, 0x1032'5476};
  const uint64_t bits = 8 * bytes.size();
  for (; bytes.size() >= kMd5BlockSize; bytes.remove_prefix(kMd5BlockSize)) {
    absorb_md5_block(state, bytes.data());
  }
  std::array<char, 2 * kMd5BlockSize> tail{};
  *std::copy(bytes.begin(), bytes.end(), tail.begin()) = '\x80';
  const size_t size = bytes.size() + sizeof bits < kMd5BlockSize ? kMd5BlockSize : tail.size();
  std::memcpy(tail.data() + size - sizeof bits, &bits, sizeof bits);
  for (size_t at = 0; at < size; at += kMd5BlockSize) absorb_md5_block(state, tail.data() + at);
  return std::bit_cast<std::array<char, 16>>(state);
}

}  // namespace frun
