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

/// Up to 8 digits, with no sign.
inline bool short_integer(std::string_view cell, std::int64_t& value) {
  if (cell.size() - 1 >= 8) return false;
  const Word digits = digits_before(cell.data() + cell.size(), cell.size());
  value = static_cast<std::int64_t>(number_of(digits));
  return non_digits(digits) == 0;
}

/// From 9 to 16 digits, with no sign.
inline bool long_integer(std::string_view cell, std::int64_t& value) {
  if (cell.size() - 9 >= 8) return false;
  const char* end = cell.data() + cell.size();
  const Word low = digits_before(end, 8);
  const Word high = digits_before(end - 8, cell.size() - 8);
  value = static_cast<std::int64_t>(number_of(high) * 100'000'000 + number_of(low));
  return (non_digits(low) | non_digits(high)) == 0;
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

/// Up to eight bytes of a number, without the decimal mark that may be among them.
struct DecimalPart {
  Word digits;
  unsigned places;  ///< The digits after the mark.
  bool has_mark;
  bool is_valid;

  DecimalPart(const char* end, std::size_t count, char mark) {
    const Word word = digits_before(end, count);
    const Word flag = non_digits(word) >> 7;
    has_mark = flag != 0;
    const Word rest = word ^ flag * static_cast<std::uint8_t>(mark ^ '0');
    const Word before = flag - (has_mark ? 1 : 0);
    is_valid = ((flag & before) | (rest & flag * 0xFF)) == 0;
    digits = (rest & ~before) | (rest & before) << 8;
    // The product's top byte is the one that lies as far from the top as the mark from the bottom.
    places = (flag * 0x0706050403020100U >> 56) & 7;
  }
};

inline constexpr double kPowersOfTen[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                          1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/// Up to 15 bytes of digits and one mark. Both the digits and the power of ten are exact as
/// doubles, so their quotient is correctly rounded.
inline bool decimal(std::string_view cell, char mark, double& value) {
  const bool negative = *cell.data() == '-';
  const std::size_t count = cell.size() - (negative ? 1 : 0);
  const char* end = cell.data() + cell.size();
  Word digits = 0;
  unsigned places = 0;
  if (count - 1 < 8) {
    const DecimalPart part(end, count, mark);
    if (!part.is_valid || count == (part.has_mark ? 1 : 0)) return false;
    digits = number_of(part.digits);
    places = part.places;
  } else if (count - 9 < 7) {
    const DecimalPart low(end, 8, mark);
    if (!low.is_valid) return false;
    if (low.has_mark) {
      const Word high = digits_before(end - 8, count - 8);
      if (non_digits(high) != 0) return false;
      digits = number_of(high) * 10'000'000 + number_of(low.digits);
      places = low.places;
    } else {
      const DecimalPart high(end - 8, count - 8, mark);
      if (!high.is_valid) return false;
      digits = number_of(high.digits) * 100'000'000 + number_of(low.digits);
      places = high.has_mark ? high.places + 8 : 0;
    }
  } else {
    return false;
  }
  const double magnitude = static_cast<double>(static_cast<std::int64_t>(digits));
  value = std::bit_cast<double>(std::bit_cast<Word>(magnitude / kPowersOfTen[places]) |
                                Word{negative} << 63);
  return true;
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
    const std::string_view digits(fraction.data() + 1, fraction.size() - 1);
    std::int64_t number = 0;
    if (fraction.front() != '.' || digits.size() > 9 ||
        !(short_integer(digits, number) || long_integer(digits, number))) {
      return false;
    }
    value += number * kScales[digits.size()];
    return true;
  }

  bool assume_utc_;
  /// The date and the byte after it, as two overlapping words.
  Word date_[2] = {load("1970-01-"), load("0-01-01T")};
  Time midnight_ = 0;
};

/// A reference to the cell's text, built without a branch on the length of short text.
inline StringRef text(std::string_view cell) {
  struct Words {
    Word first;
    Word second;
  };
  const std::size_t size = cell.size();
  const Word head = load(cell.data());
  if (size > StringRef::kInlineBytes) {
    return std::bit_cast<StringRef>(Words{head << 32 | size, std::bit_cast<Word>(cell.data())});
  }
  const std::size_t in_head = std::min<std::size_t>(size, 4);
  return std::bit_cast<StringRef>(Words{(head & ~kLastBytes[8 - in_head]) << 32 | size,
                                        load(cell.data() + 4) & ~kLastBytes[8 - (size - in_head)]});
}

}  // namespace braid::quick
