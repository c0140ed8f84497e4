// Times a query alone. Its inputs are loaded first, and then pushed as columns in time order.
//
//     bench_in_memory THREADS QUERY [NAME COLUMNS FILE]...
//
// Prints the seconds, and on a second line the number of results and each column's total, in which
// a text counts as its length.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "braid/engine.hpp"

namespace {

/// A copy of a batch of numbers and text with no NULLs.
class StoredBatch {
 public:
  StoredBatch(std::string input, const braid::ResultBatch& batch)
      : input_(std::move(input)), start_(batch.starts().front()) {
    for (const braid::ColumnView& column : batch.columns()) columns_.push_back(copy(column));
  }

  braid::Instant start() const { return start_; }
  void push_to(braid::Job& job) const { job.push_columns(input_, columns_); }

 private:
  braid::ColumnView copy(const braid::ColumnView& column) {
    if (column.type() == braid::DataType::BigInt) return keep(column, integers_);
    if (column.type() == braid::DataType::Double) return keep(column, doubles_);
    std::vector<std::string_view>& views = keep(column, views_);
    std::vector<char>& text = texts_.emplace_back();
    for (const std::string_view view : views) text.insert(text.end(), view.begin(), view.end());
    const char* next = text.data();
    for (std::string_view& view : views) {
      view = {next, view.size()};
      next += view.size();
    }
    return views;
  }

  template <typename T>
  static std::vector<T>& keep(const braid::ColumnView& column, std::vector<std::vector<T>>& store) {
    const std::span<const T> values = column.values<T>();
    return store.emplace_back(values.begin(), values.end());
  }

  std::string input_;
  braid::Instant start_;
  std::vector<braid::ColumnView> columns_;
  std::vector<std::vector<std::int64_t>> integers_;
  std::vector<std::vector<double>> doubles_;
  std::vector<std::vector<std::string_view>> views_;
  std::vector<std::vector<char>> texts_;
};

class Totals {
 public:
  void add(const braid::ResultBatch& batch) {
    rows_ += batch.rows();
    sums_.resize(batch.columns().size());
    for (std::size_t i = 0; i < sums_.size(); ++i) sums_[i] += sum_of(batch.column(i));
  }

  void print() const {
    std::printf("%zu", rows_);
    for (const long double sum : sums_) std::printf(",%.21Lg", sum);
    std::printf("\n");
  }

 private:
  static long double sum_of(const braid::ColumnView& column) {
    if (column.type() == braid::DataType::BigInt) return sum_of(column.values<std::int64_t>());
    if (column.type() == braid::DataType::Double) return sum_of(column.values<double>());
    std::size_t length = 0;
    for (const std::string_view text : column.values<std::string_view>()) length += text.size();
    return static_cast<long double>(length);
  }

  template <typename T>
  static long double sum_of(std::span<const T> values) {
    return static_cast<long double>(std::accumulate(values.begin(), values.end(), T{}));
  }

  std::size_t rows_ = 0;
  std::vector<long double> sums_;  // Exact for integers of up to 64 bits.
};

void measure(const std::vector<std::string>& arguments) {
  if (arguments.size() < 5 || arguments.size() % 3 != 2) {
    throw std::invalid_argument("usage: bench_in_memory THREADS QUERY [NAME COLUMNS FILE]...");
  }
  const braid::Engine engine;
  Totals totals;
  braid::Options options{.threads = std::stoul(arguments[0]),
                         .on_result = [&](const braid::ResultBatch& batch) { totals.add(batch); }};
  std::string declarations;
  std::vector<StoredBatch> batches;
  for (std::size_t i = 2; i < arguments.size(); i += 3) {
    const std::string& name = arguments[i];
    const std::string declaration = "CREATE INPUT STREAM " + name + " (" + arguments[i + 1] + ");";
    const auto store = [&](const braid::ResultBatch& batch) { batches.emplace_back(name, batch); };
    engine.run({std::string(declaration).append("SELECT * FROM ").append(name)},
               {.inputs = {{name, arguments[i + 2]}}, .on_result = store});
    declarations += declaration;
    options.pushed.push_back(name);
  }
  std::stable_sort(batches.begin(), batches.end(),
                   [](const auto& a, const auto& b) { return a.start() < b.start(); });

  const auto started = std::chrono::steady_clock::now();
  braid::Job job = engine.start({declarations + arguments[1]}, options);
  for (const StoredBatch& batch : batches) batch.push_to(job);
  job.finish();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - started;
  std::printf("%f\n", taken.count());
  totals.print();
}

}  // namespace

int main(int argc, char** argv) {
  try {
    measure({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
