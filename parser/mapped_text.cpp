#include "parser/mapped_text.hpp"

#include <algorithm>
#include <cstdint>

namespace braid {

MappedText::MappedText(const Span& origin) {
  append(origin);
}

void MappedText::append(const Span& origin) {
  add_piece(std::string_view(origin.file->text).substr(origin.offset, origin.length), origin, true);
}

void MappedText::append(const MappedText& other, std::size_t offset, std::size_t length) {
  if (other.pieces_.empty()) return;
  const std::size_t end = offset + length;
  std::size_t piece = other.piece_at(offset);
  do {
    const bool is_last = piece + 1 == other.pieces_.size();
    const std::size_t stop = is_last ? end : std::min(end, other.pieces_[piece + 1].start);
    add_piece(std::string_view(other.text_).substr(offset, stop - offset),
              other.origin_within(piece, offset, stop), other.pieces_[piece].verbatim);
    offset = stop;
    ++piece;
  } while (offset < end);
}

void MappedText::append_replacement(std::string_view text, const Span& origin) {
  add_piece(text, origin, false);
}

MappedText MappedText::slice(std::size_t offset, std::size_t length) const {
  MappedText part;
  part.append(*this, offset, length);
  return part;
}

Span MappedText::span(std::size_t offset, std::size_t length) const {
  if (pieces_.empty()) return {};
  const std::size_t end = offset + length;
  const std::size_t first = piece_at(offset);
  const std::size_t last = length == 0 ? first : piece_at(end - 1);
  if (first == last) return origin_within(first, offset, end);
  return joined(origin_within(first, offset, pieces_[first + 1].start),
                origin_within(last, pieces_[last].start, end));
}

void MappedText::add_piece(std::string_view text, const Span& origin, bool verbatim) {
  Piece* previous = pieces_.empty() ? nullptr : &pieces_.back();
  if (previous != nullptr && previous->verbatim && verbatim &&
      previous->origin.file == origin.file &&
      previous->origin.offset + previous->origin.length == origin.offset) {
    previous->origin.length += origin.length;
  } else {
    pieces_.push_back({text_.size(), origin, verbatim});
  }
  text_ += text;
}

std::size_t MappedText::piece_at(std::size_t offset) const {
  const auto after = std::ranges::upper_bound(pieces_, offset, {}, &Piece::start);
  return static_cast<std::size_t>(after - pieces_.begin()) - 1;
}

Span MappedText::origin_within(std::size_t piece, std::size_t from, std::size_t to) const {
  Span origin = pieces_[piece].origin;
  if (pieces_[piece].verbatim) {
    origin.offset += static_cast<std::uint32_t>(from - pieces_[piece].start);
    origin.length = static_cast<std::uint32_t>(to - from);
  }
  return origin;
}

Span joined(const Span& first, const Span& last) {
  if (first.file != last.file || last.offset < first.offset) return first;
  return {first.file, first.offset, last.offset + last.length - first.offset};
}

}  // namespace braid
