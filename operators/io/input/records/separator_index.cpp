#include "operators/io/input/records/separator_index.hpp"

#include "operators/io/input/vector_targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/io/input/records/separator_index.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace braid::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// One bit for each byte of a chunk, the first byte lowest.
using Bits = std::uint64_t;
constexpr std::size_t kChunk = 64;
using Tag = hn::CappedTag<std::uint8_t, kChunk>;

HWY_INLINE Bits bits_of(const std::uint8_t* chunk, char wanted) {
  const Tag tag;
  Bits all = 0;
  for (std::size_t at = 0; at < kChunk; at += hn::Lanes(tag)) {
    const auto equal = hn::Eq(hn::LoadU(tag, chunk + at), hn::Set(tag, wanted));
    Bits part = 0;
    hn::StoreMaskBits(tag, equal, reinterpret_cast<std::uint8_t*>(&part));
    all |= part << at;
  }
  return all;
}

/// Follows quoted fields from chunk to chunk.
class QuoteTracker {
 public:
  HWY_INLINE bool is_idle() const { return (inside_ | closed_ | returned_) == 0; }
  HWY_INLINE bool saw_stray() const { return strays_ != 0; }

  /// The bytes that are inside quotes. `after_separator` tells of the byte before the chunk.
  HWY_INLINE Bits advance(Bits quotes, Bits separators, Bits breaks, Bits returns,
                          bool after_separator) {
    Bits inside = quotes;
    for (int shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
    inside ^= inside_;
    const Bits closing = quotes & ~inside;
    const Bits after_closing = closing << 1 | closed_;
    const Bits field_starts = separators << 1 | Bits{after_separator};
    strays_ |= quotes & inside & ~(field_starts | after_closing);
    strays_ |= after_closing & ~(separators | quotes | returns);
    strays_ |= ((after_closing & returns) << 1 | returned_) & ~breaks;
    inside_ = 0 - (inside >> 63);
    closed_ = closing >> 63;
    returned_ = (after_closing & returns) >> 63;
    return inside;
  }

 private:
  Bits inside_ = 0;    ///< All ones if the last chunk ended inside quotes.
  Bits closed_ = 0;    ///< 1 if it ended with a closing quote,
  Bits returned_ = 0;  ///< or with a closing quote and CR.
  Bits strays_ = 0;
};

/// Anything if there is none.
HWY_INLINE std::uint32_t lowest_bit(Bits bits) {
#if HWY_TARGET == HWY_AVX2
  return _tzcnt_u64(bits);
#else
  return hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | Bits{1} << 63);
#endif
}

/// Writes in groups of a fixed size: a few wasted stores cost less than a mispredicted branch.
HWY_INLINE std::uint32_t* write_positions(Bits bits, std::uint32_t base, std::uint32_t* out) {
  constexpr int kGroup = 10;
  std::uint32_t* const end = out + hwy::PopCount(bits);
  do {
    // Volatile keeps the compiler from packing the stores into slower vector inserts.
    volatile std::uint32_t* group = out;
#pragma GCC unroll 10
    for (int i = 0; i < kGroup; ++i) {
      group[i] = base + lowest_bit(bits);
      bits &= bits - 1;
    }
    out += kGroup;
  } while (bits != 0);
  return end;
}

SeparatorIndex index_block(std::string_view text, char delimiter, char quote,
                           std::uint32_t* positions) {
  const Tag tag;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  SeparatorIndex index;
  QuoteTracker tracker;
  std::uint32_t* out = positions;
  auto seen = hn::Zero(tag);
  for (std::size_t base = 0; base < text.size(); base += kChunk) {
    const std::uint8_t* chunk = bytes + base;
    const std::size_t left = text.size() - base;
    const Bits valid = left < kChunk ? (Bits{1} << left) - 1 : ~Bits{0};
    Bits breaks = bits_of(chunk, '\n') & valid;
    Bits separators = (bits_of(chunk, delimiter) & valid) | breaks;
    const Bits quotes = quote != 0 ? bits_of(chunk, quote) & valid : 0;
    for (std::size_t at = 0; at < kChunk; at += hn::Lanes(tag)) {
      seen = hn::Or(seen, hn::LoadU(tag, chunk + at));
    }
    if (quotes != 0 || !tracker.is_idle()) {
      const bool at_field = base == 0 || text[base - 1] == delimiter || text[base - 1] == '\n';
      const Bits inside =
          tracker.advance(quotes, separators, breaks, bits_of(chunk, '\r'), at_field);
      index.has_quotes = true;
      index.line_breaks += hwy::PopCount(breaks & inside);
      breaks &= ~inside;
      separators &= ~inside;
    }
    index.record_ends += hwy::PopCount(breaks);
    out = write_positions(separators, base, out);
  }
  index.separators = out - positions;
  index.line_breaks += index.record_ends;
  index.has_stray_quotes = tracker.saw_stray();
  index.is_ascii = hn::AllFalse(tag, hn::TestBit(seen, hn::Set(tag, 0x80)));
  return index;
}

}  // namespace
}  // namespace braid::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace braid {

HWY_EXPORT(index_block);

SeparatorIndex find_separators(std::string_view text, char delimiter, char quote,
                               std::uint32_t* positions) {
  return HWY_DYNAMIC_DISPATCH(index_block)(text, delimiter, quote, positions);
}

}  // namespace braid
#endif
