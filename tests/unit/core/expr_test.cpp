#include <doctest/doctest.h>

#include <cmath>
#include <limits>
#include <optional>
#include <random>

#include "core/expr/build.hpp"
#include "core/expr/evaluate.hpp"
#include "core/expr/logic.hpp"
#include "core/text/format.hpp"

namespace braid {
namespace {

using Int = std::int64_t;
constexpr Int kMost = std::numeric_limits<Int>::max();
constexpr Int kLeast = std::numeric_limits<Int>::min();

ExprPtr integer(Int value) {
  return literal(value, TypeId::BigInt);
}

ExprPtr input(std::size_t position, TypeId type = TypeId::BigInt) {
  return column_ref(position, {std::string(1, static_cast<char>('a' + position)), type});
}

ExprPtr op(ExprPtr left, std::string_view symbol, ExprPtr right) {
  return make_binary(symbol, std::move(left), std::move(right), {});
}

template <typename T>
Column values(TypeId type, const std::vector<std::optional<T>>& rows) {
  Column column(type, rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    column.values<T>()[row] = rows[row].value_or(0);
    if (!rows[row]) column.set_null(row);
  }
  return column;
}

Column integers(const std::vector<std::optional<Int>>& rows) {
  return values(TypeId::BigInt, rows);
}

Batch batch_of(std::vector<Column> columns) {
  const std::size_t rows = columns.front().size();
  return {.rows = rows, .columns = std::move(columns)};
}

/// The values of `expr`, with `!` for a row that fails.
std::string shown(const ExprPtr& expr, const Batch& batch) {
  Failures failures;
  const Column result = evaluate(*expr, batch, failures);
  std::vector<std::string> cells;
  for (std::size_t row = 0; row < batch.rows; ++row) cells.push_back(display_value(result, row));
  for (const Failure& failure : failures) {
    CHECK(cells[failure.row] == "NULL");
    cells[failure.row] = "!";
  }
  std::string text;
  for (const std::string& cell : cells) text += (text.empty() ? "" : " ") + cell;
  return text;
}

}  // namespace

TEST_CASE("integer arithmetic fails exactly where it overflows, and never under a NULL") {
  Column hidden = integers({kMost, kLeast, 1, kMost});
  hidden.set_null(3);
  const Batch batch = batch_of({hidden});
  CHECK(shown(op(input(0), "+", integer(1)), batch) == "! -9223372036854775807 2 NULL");
  CHECK(shown(op(integer(-1), "-", input(0)), batch) ==
        "-9223372036854775808 9223372036854775807 -2 NULL");
  CHECK(shown(op(input(0), "*", integer(-1)), batch) == "-9223372036854775807 ! -1 NULL");
  CHECK(shown(op(input(0), "%", integer(-1)), batch) == "0 0 0 NULL");
  CHECK(shown(make_unary("-", input(0), {}), batch) == "-9223372036854775807 ! -1 NULL");
}

TEST_CASE("the remainder by a constant is that of the processor") {
  std::mt19937_64 random(7);
  const auto any = [&] { return static_cast<Int>(random()) >> (random() % 64); };
  std::vector<std::optional<Int>> dividends{0, 1, -1, kMost, kLeast, kMost - 1, kLeast + 1};
  std::vector<Int> divisors{2, -2, 3, 7, 123, 4096, kMost, kLeast, kMost - 1, Int{1} << 62};
  for (int i = 0; i < 200; ++i) {
    dividends.emplace_back(any());
    if (const Int divisor = any(); divisor > 1 || divisor < -1) divisors.push_back(divisor);
  }
  const Batch batch = batch_of({integers(dividends)});
  for (const Int divisor : divisors) {
    Failures failures;
    const Column rests = evaluate(*op(input(0), "%", integer(divisor)), batch, failures);
    for (std::size_t row = 0; row < batch.rows; ++row) {
      REQUIRE(rests.values<Int>()[row] == *dividends[row] % divisor);
    }
  }
}

TEST_CASE("integers and doubles compare by value, and NaN comes last") {
  const Int odd = (Int{1} << 53) + 1;
  const Batch batch =
      batch_of({integers({odd, odd - 1, kMost, kLeast, 0, 0}),
                values<double>(TypeId::Double, {0x1p53, 0x1p53, 0x1p63, -0x1p63, NAN, -0.0})});
  const ExprPtr real = input(1, TypeId::Double);
  CHECK(shown(op(input(0), "=", real), batch) == "false true false true false true");
  CHECK(shown(op(input(0), "<", real), batch) == "false false true false true false");
  CHECK(shown(op(real, "<", integer(odd)), batch) == "true true false true false true");
  CHECK(shown(op(real, "=", real), batch) == "true true true true true true");
  CHECK(shown(make_in(real, {literal(std::nan(""), TypeId::Double), integer(0)}, {}), batch) ==
        "false false false false true true");
}

TEST_CASE("only the rows that reach an operand can fail in it, and each fails once") {
  const Batch batch = batch_of({integers({0, 2, std::nullopt, 0}), integers({5, 5, 0, 1})});
  const ExprPtr ratio = op(op(integer(4), "/", input(0)), ">", integer(1));
  CHECK(shown(make_and({op(input(0), "<>", integer(0)), ratio}, {}), batch) ==
        "false true NULL false");
  CHECK(shown(make_or({op(input(1), "=", integer(5)), ratio, ratio}, {}), batch) ==
        "true true NULL !");
  CHECK(shown(make_coalesce({input(1), op(integer(1), "%", integer(0))}, {}), batch) == "5 5 0 1");
  CHECK(shown(lenient(ratio), batch) == "true true NULL true");

  Failures failures;
  const ExprPtr either = make_or({ratio, op(input(1), ">", integer(0))}, {});
  CHECK(select_rows(*either, batch, failures) == Selection{1});
  REQUIRE(failures.size() == 2);
  CHECK(failures[1].row == 3);
  CHECK(failures[1].error.message.starts_with("division by zero in 4.0 / a, given 4.0, 0.0"));
}

TEST_CASE("can_fail is set only where a row could fail") {
  const ExprPtr time = column_ref(0, {"ts", {TypeId::BigInt, kMillisecond}});
  CHECK(op(input(0), "+", integer(1))->can_fail);
  CHECK(op(input(0), "/", input(1))->can_fail);
  CHECK(op(integer(1), "/", integer(0))->can_fail);
  CHECK(op(time, "+", integer(kMost))->can_fail);
  CHECK_FALSE(op(input(0), "/", integer(2))->can_fail);
  CHECK_FALSE(op(input(0), "%", integer(2))->can_fail);
  CHECK_FALSE(op(input(0, TypeId::Double), "*", input(1))->can_fail);
  CHECK_FALSE(op(op(time, "+", integer(5)), "-", time)->can_fail);
  CHECK_FALSE(make_cast(input(0, TypeId::String), TypeId::BigInt, CastFailure::Null, {})->can_fail);
}

TEST_CASE("a subtree that is shared 200 times over is computed and walked once") {
  const auto nested = [] {
    ExprPtr value = input(0);
    for (Int level = 0; level < 200; ++level) {
      const ExprPtr inside =
          make_and({op(value, ">=", integer(0)), op(value, "<=", integer(300 - level))}, {});
      value = make_case({inside, value, op(value, "%", integer(100))}, {});
    }
    return value;
  };
  const ExprPtr expr = nested();
  CHECK(shown(expr, batch_of({integers({7, 250, -345, std::nullopt})})) == "7 50 -45 NULL");
  CHECK(same_expr(*expr, *nested()));
  const ExprPtr moved = move_columns(expr, [](std::size_t) { return 1; });
  CHECK_FALSE(same_expr(*expr, *moved));
  ColumnSet columns(2);
  collect_columns(*moved, columns);
  CHECK(columns == ColumnSet{false, true});
  CHECK(to_sql(*expr).ends_with("..."));
}

TEST_CASE("a chain of 10,000 ORs is flat, and one of equalities is a look-up") {
  std::vector<ExprPtr> equalities;
  std::vector<ExprPtr> bounds;
  for (Int i = 0; i < 10'000; ++i) {
    equalities.push_back(op(input(0), "=", integer(2 * i)));
    bounds.push_back(op(input(0), "<", integer(i)));
  }
  const Batch batch = batch_of({integers({9'998, 9'999, std::nullopt})});
  const ExprPtr look_up = make_or(equalities, {});
  CHECK(look_up->name == "IN");
  CHECK(shown(look_up, batch) == "true false NULL");
  CHECK(shown(make_or(bounds, {}), batch) == "true false NULL");
}

TEST_CASE("to_sql writes only the brackets that matter") {
  const ExprPtr difference = op(input(0), "-", input(1));
  CHECK(to_sql(*op(difference, "-", difference)) == "a - b - (a - b)");
  CHECK(to_sql(*op(difference, "/", input(2))) == "(a - b) / c");
  const ExprPtr among = make_in(input(0), {integer(1), integer(2), input(1)}, {});
  CHECK(to_sql(*make_and({among, make_unary("IS NULL", difference, {})}, {})) ==
        "(a IN (1, 2) OR a = b) AND a - b IS NULL");
  CHECK(to_sql(*literal(std::string("it's"), TypeId::String)) == "'it''s'");
}

}  // namespace braid
