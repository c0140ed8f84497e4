#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <random>

#include "core/value.hpp"
#include "operators/state/key_table.hpp"
#include "operators/state/reorder_buffer.hpp"

namespace braid {
namespace {

Column column_with(TypeId type, const std::vector<std::int64_t>& values) {
  Column column(type, values.size());
  std::copy(values.begin(), values.end(), column.values<std::int64_t>());
  return column;
}

}  // namespace

TEST_CASE("a key table agrees with a map while keys come and go") {
  std::mt19937 random(1);
  KeyTable table({TypeId::String});
  std::map<std::size_t, KeyTable::Group> model;
  std::vector<KeyTable::Group> groups;
  for (int step = 0; step < 20000; ++step) {
    const auto number = random() % 500;
    // Long enough that the erased text is collected several times.
    const Value key = number == 0 ? Value() : Value(std::string(number, 'k'));
    const Column column = column_of(key, TypeId::String);
    table.find_or_add({&column, 1}, 1, groups);
    REQUIRE(model.try_emplace(number, groups[0]).first->second == groups[0]);
    REQUIRE(table.size() == model.size());
    REQUIRE((value_at(table.key_column(0, groups), 0) == key));
    if (random() % 2 == 0) continue;
    table.erase(groups[0]);
    model.erase(number);
  }
  CHECK(table.group_limit() <= 500);
}

TEST_CASE("a reorder buffer is a stable sort, also when it releases a great many rows at once") {
  std::mt19937 random(2);
  ReorderBuffer buffer;
  std::vector<std::pair<Time, std::int64_t>> expected;
  for (int batch = 0; batch < 100; ++batch) {
    std::vector<std::int64_t> starts;
    std::vector<std::int64_t> serials;
    for (int row = 0; row < 2000; ++row) {
      starts.push_back((static_cast<Time>(random() % 50000) - 1000) * kMillisecond);
      serials.push_back(static_cast<std::int64_t>(expected.size()));
      expected.emplace_back(starts.back(), serials.back());
    }
    buffer.add(Batch{starts.size(),
                     {column_with(TypeId::BigInt, serials)},
                     column_with(TypeId::Timestamp, starts)});
  }
  std::sort(expected.begin(), expected.end());

  std::vector<std::pair<Time, std::int64_t>> released;
  const auto take = [&](const Batch& batch) {
    REQUIRE(batch.rows <= 999);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      released.emplace_back(batch.starts()[row], batch.columns[0].values<std::int64_t>()[row]);
    }
  };
  buffer.release(0, 999, take);
  CHECK(released.back().first < 0);
  CHECK(expected[released.size()].first >= 0);
  buffer.release(kForever, 999, take);
  CHECK((released == expected));
  CHECK(buffer.state().bytes == 0);
}

}  // namespace braid
