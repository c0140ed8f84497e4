#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/string_ref.hpp"
#include "core/text/parse.hpp"

// The usual spellings of values, read eight bytes at a time from cells of a PaddedText. Each reader
// gives exactly what the careful one would, or returns false and leaves the cell to it.

namespace braid::quick {

static_assert(std::endian::native == std::endian::little);

using Word = std::uint64_t;

constexpr Word each_byte(std::uint8_t byte) {
  return 0x0101010101010101U * byte;
}

inline Word load(const char* at) {
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// Masks for the last 0 to 8 bytes of a word.
inline constexpr Word kLastBytes[] = {0,           ~0ULL << 56, ~0ULL << 48,
                                      ~0ULL << 40, ~0ULL << 32, ~0ULL << 24,
                                      ~0ULL << 16, ~0ULL << 8,  ~0ULL};

/// The `count` bytes before `end`, with digits as their values, behind leading zeros.
inline Word digits_before(const char* end, std::size_t count) {
  return (load(end - 8) ^ each_byte('0')) & kLastBytes[count];
}

/// The high bit of each byte that is not a digit's value.
inline Word non_digits(Word digits) {
  return ((digits + each_byte(0x76)) | digits) & each_byte(0x80);
}

/// Eight digits as a number: neighbours are joined into pairs, then fours, then all.
inline Word number_of(Word digits) {
  digits = (digits * (10 * 0x100 + 1) >> 8) & 0x00FF00FF00FF00FFU;
  digits = (digits * (100 * 0x10000 + 1) >> 16) & 0x0000FFFF0000FFFFU;
  return digits * (10'000 * 0x100000000U + 1) >> 32;
}

/// Any integer of up to 19 digits but the very lowest.
inline bool integer(std::string_view cell, std::int64_t& value) {
  const bool negative = *cell.data() == '-';
  const std::size_t count = cell.size() - (negative ? 1 : 0);
  if (count - 1 >= 19) return false;
  const char* end = cell.data() + cell.size();
  const std::size_t low_count = std::min<std::size_t>(count, 8);
  const Word low = digits_before(end, low_count);
  const Word middle = digits_before(end - 8, std::min<std::size_t>(count - low_count, 8));
  Word faults = non_digits(low) | non_digits(middle);
  Word magnitude = number_of(middle) * 100'000'000 + number_of(low);
  if (count > 16) {
    const Word high = digits_before(end - 16, count - 16);
    magnitude += number_of(high) * 10'000'000'000'000'000U;
    faults |= non_digits(high) | magnitude >> 63;
  }
  value = static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude);
  return faults == 0;
}

/// Reads `2024-03-13 08:00:00`, with `T` for the blank, a fraction and `Z` if they are there. It
/// remembers the last date, which the next row mostly shares.
class Timestamps {
 public:
  /// Unless `assume_utc`, only text that ends in `Z` is read.
  explicit Timestamps(bool assume_utc) : assume_utc_(assume_utc) {}

  bool operator()(std::string_view cell, Time& value) {
    constexpr std::size_t kWholeSeconds = 19;
    if (cell.size() < kWholeSeconds) return false;
    const bool is_utc = cell.back() == 'Z';
    const std::size_t size = cell.size() - (is_utc ? 1 : 0);
    if (size < kWholeSeconds || !(is_utc || assume_utc_)) return false;
    const char* text = cell.data();
    if ((load(text) != date_[0] || load(text + 3) != date_[1]) && !learn_date(text)) return false;

    constexpr Word kColons = 0x0000FF0000FF0000U;
    const Word clock = load(text + 11) ^ load("00:00:00");
    const Word pairs = clock * 10 + (clock >> 8);
    const Time hour = pairs & 0xFF;
    const Time minute = pairs >> 24 & 0xFF;
    const Time second = pairs >> 48 & 0xFF;
    if ((non_digits(clock) | (clock & kColons)) != 0 || hour > 23 || minute > 59 || second > 59) {
      return false;
    }
    value = midnight_ + ((hour * 60 + minute) * 60 + second) * kSecond;
    return size == kWholeSeconds || add_fraction({text + kWholeSeconds, text + size}, value);
  }

 private:
  bool learn_date(const char* text) {
    Time midnight = 0;
    const bool is_padded = text[4] == '-' && text[7] == '-' && text[9] >= '0' && text[9] <= '9';
    if (!is_padded || (text[10] != ' ' && text[10] != 'T') ||
        !parse_timestamp({text, 10}, midnight) || midnight >= kForever - kDay) {
      return false;
    }
    midnight_ = midnight;
    date_[0] = load(text);
    date_[1] = load(text + 3);
    return true;
  }

  static bool add_fraction(std::string_view fraction, Time& value) {
    constexpr static Time kScales[] = {0,      100'000'000, 10'000'000, 1'000'000, 100'000,
                                       10'000, 1'000,       100,        10,        1};
    const std::size_t count = fraction.size() - 1;
    if (fraction.front() != '.' || count - 1 >= 9) return false;
    const char* end = fraction.data() + fraction.size();
    const Word low = digits_before(end, std::min<std::size_t>(count, 8));
    const Word ninth = count == 9 ? digits_before(end - 8, 1) >> 56 : 0;
    if (non_digits(low) != 0 || ninth > 9) return false;
    value += static_cast<Time>(ninth * 100'000'000 + number_of(low)) * kScales[count];
    return true;
  }

  bool assume_utc_;
  /// The date and the byte after it, as two overlapping words.
  Word date_[2] = {load("1970-01-"), load("0-01-01T")};
  Time midnight_ = 0;
};

/// Makes a reference to the cell's text, without a branch on the length of short text. The halves
/// are stored one by one: a processor stalls on reading them back as one.
inline void text(std::string_view cell, StringRef& value) {
  const std::size_t size = cell.size();
  Word first = load(cell.data());
  Word second = std::bit_cast<Word>(cell.data());
  if (size <= StringRef::kInlineBytes) {
    const std::size_t in_first = std::min<std::size_t>(size, 4);
    first &= ~kLastBytes[8 - in_first];
    second = load(cell.data() + 4) & ~kLastBytes[8 - (size - in_first)];
  }
  first = first << 32 | size;
  char* bytes = reinterpret_cast<char*>(&value);
  std::memcpy(bytes, &first, sizeof first);
  std::memcpy(bytes + sizeof first, &second, sizeof second);
}

}  // namespace braid::quick
