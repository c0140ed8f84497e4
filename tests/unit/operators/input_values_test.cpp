#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <map>
#include <random>
#include <string>

#include "operators/io/input/records/records.hpp"
#include "operators/io/input/values/numbers.hpp"
#include "operators/io/input/values/plain_numbers.hpp"
#include "operators/io/input/values/quick.hpp"

namespace braid {
namespace {

/// A cell between digits, which a reader must not take for its own.
class Cell {
 public:
  explicit Cell(const std::string& text) : text_(PaddedText::copy_of("1.3" + text + "4.6")) {}
  std::string_view view() const { return text_.view().substr(3, text_.size() - 6); }

 private:
  PaddedText text_;
};

/// Replaces one byte in some texts by one that is often next to the digits.
std::string sometimes_spoilt(std::string text, std::mt19937& random) {
  constexpr std::string_view kBytes = "./:,- 09eTZ\xb0\xff";
  if (!text.empty() && random() % 3 == 0) {
    text[random() % text.size()] = kBytes[random() % kBytes.size()];
  }
  return text;
}

std::string random_digits(std::size_t count, std::mt19937& random) {
  std::string digits;
  while (digits.size() < count) digits += static_cast<char>('0' + random() % 10);
  return digits;
}

/// A column of numbers and near misses, with no separators between them.
class RandomNumbers {
 public:
  explicit RandomNumbers(std::size_t most_digits) {
    std::mt19937 random(most_digits);
    std::string all;
    for (int row = 0; row < 10'001; ++row) {
      std::string text = random_digits(random() % (most_digits + 1), random);
      if (random() % 2 == 0) text.insert(random() % (text.size() + 1), ".");
      const std::uint32_t begin = all.size();
      all += sometimes_spoilt((random() % 4 == 0 ? "-" : "") + text, random);
      marks_.add({begin, static_cast<std::uint32_t>(all.size())});
    }
    text_ = PaddedText::copy_of(all);
  }

  Cells cells() const { return marks_.in(text_.data()); }

 private:
  PaddedText text_;
  CellList marks_;
};

/// Calls `check` for each row that a reader did not leave to others, which must be many.
void for_each_taken(const Cells& cells, const Selection& odd,
                    const std::function<void(std::size_t)>& check) {
  CHECK(odd.size() < cells.count * 4 / 5);
  for (std::size_t row = 0; row < cells.count; ++row) {
    CAPTURE(std::string(cells[row]));
    if (!std::ranges::binary_search(odd, row)) check(row);
  }
}

void check_integers(const Cells& cells) {
  Column values(TypeId::BigInt, cells.count);
  Selection odd;
  Selection odd_when_checking;
  read_plain_integers(cells, values.values<std::int64_t>(), odd);
  read_plain_integers(cells, nullptr, odd_when_checking);
  CHECK(odd == odd_when_checking);
  std::int64_t expected = 0;
  for_each_taken(cells, odd, [&](std::size_t row) {
    REQUIRE((parse_bigint(cells[row], expected) && values.values<std::int64_t>()[row] == expected));
  });
  for (const std::uint32_t row : odd) {
    std::int64_t value = 0;
    if (!quick::integer(cells[row], value)) continue;
    REQUIRE((parse_bigint(cells[row], expected) && value == expected));
  }
}

void check_decimals(const Cells& cells) {
  Column values(TypeId::Double, cells.count);
  Selection odd;
  Selection odd_when_checking;
  read_plain_decimals(cells, '.', values.values<double>(), odd);
  read_plain_decimals(cells, '.', nullptr, odd_when_checking);
  CHECK(odd == odd_when_checking);
  for_each_taken(cells, odd, [&](std::size_t row) {
    double expected = 0;
    REQUIRE(parse_double(cells[row], expected));
    REQUIRE(std::bit_cast<std::uint64_t>(values.values<double>()[row]) ==
            std::bit_cast<std::uint64_t>(expected));
  });
}

void check_shapes(const Cells& cells) {
  Selection odd;
  const PlainShapes counts = count_plain_shapes(cells, odd);
  std::map<NumberShape, std::size_t> expected;
  for_each_taken(cells, odd, [&](std::size_t row) { ++expected[number_shape(cells[row])]; });
  CHECK(counts.integer == expected[NumberShape::Integer]);
  CHECK(counts.point == expected[NumberShape::Point]);
  CHECK(counts.either_point == expected[NumberShape::EitherPoint]);
}

TEST_CASE("the vector readers of numbers agree with the careful ones") {
  for (const std::size_t most_digits : {6, 7, 15, 20}) {
    const RandomNumbers numbers(most_digits);
    check_integers(numbers.cells());
    check_decimals(numbers.cells());
    check_shapes(numbers.cells());
  }
}

TEST_CASE("the quick reader of timestamps agrees with the careful one") {
  std::mt19937 random(2);
  quick::Timestamps read(true);
  std::size_t count = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text =
        fmt::format("{}-02-{}{}{:02}:{:02}:{:02}", 1968 + round / 300, 28 + random() % 2,
                    random() % 2 == 0 ? 'T' : ' ', random() % 25, random() % 61, random() % 61);
    if (random() % 2 == 0) text += "." + random_digits(random() % 11, random);
    const Cell cell(sometimes_spoilt(text + (random() % 2 == 0 ? "Z" : ""), random));
    CAPTURE(std::string(cell.view()));
    Time value = 0;
    Time expected = 0;
    if (!read(cell.view(), value)) continue;
    ++count;
    REQUIRE((parse_timestamp(cell.view(), expected) && value == expected));
  }
  CHECK(count > 5'000);
}

TEST_CASE("quick text is the same to the bit as a plain reference") {
  for (std::string text; text.size() < 20; text += static_cast<char>('a' + text.size())) {
    const Cell cell(text);
    StringRef value;
    quick::text(cell.view(), value);
    CHECK(value.word(0) == StringRef(cell.view()).word(0));
    CHECK(value.word(1) == StringRef(cell.view()).word(1));
  }
}

}  // namespace
}  // namespace braid
