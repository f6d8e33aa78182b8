#include <cstring>

#include "archive/archive.hpp"

namespace softspan {
namespace {

using Word = std::uint64_t;
constexpr std::array<Word, 5> primes = {0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9,
                                        0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5};

Word rotate(Word value, int bits) { return value << bits | value >> (64 - bits); }
Word mix(Word state, Word input) { return rotate(state + input * primes[1], 31) * primes[0]; }

template <class T>
Word take(std::string_view& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  bytes.remove_prefix(sizeof value);
  return value;
}

}  // namespace

std::uint64_t checksum(std::string_view bytes) {
  const Word size = bytes.size();
  Word hash = primes[4];
  if (size >= 32) {
    std::array<Word, 4> lanes = {primes[0] + primes[1], primes[1], 0, 0 - primes[0]};
    while (bytes.size() >= 32) {
      for (Word& lane : lanes) lane = mix(lane, take<Word>(bytes));
    }
    hash = rotate(lanes[0], 1) + rotate(lanes[1], 7) + rotate(lanes[2], 12) + rotate(lanes[3], 18);
    for (const Word lane : lanes) hash = (hash ^ mix(0, lane)) * primes[0] + primes[3];
  }
  hash += size;
  while (bytes.size() >= 8)
    hash = rotate(hash ^ mix(0, take<Word>(bytes)), 27) * primes[0] + primes[3];
  if (bytes.size() >= 4) {
    hash = rotate(hash ^ take<std::uint32_t>(bytes) * primes[0], 23) * primes[1] + primes[2];
  }
  while (!bytes.empty())
    hash = rotate(hash ^ take<std::uint8_t>(bytes) * primes[4], 11) * primes[0];
  hash = (hash ^ hash >> 33) * primes[1];
  hash = (hash ^ hash >> 29) * primes[2];
  return hash ^ hash >> 32;
}

}  // namespace softspan
