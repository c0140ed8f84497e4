#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "operators/relational/operators.hpp"
#include "operators/relational/row_wise.hpp"
#include "operators/state/key_hash.hpp"
#include "operators/state/row_store.hpp"

namespace braid {
namespace {

constexpr std::size_t kNoLimit = std::numeric_limits<std::size_t>::max();
/// With a limit, rows beyond it are thrown out once there are this many of them.
constexpr std::size_t kSurplusRows = 1 << 15;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr std::uint64_t kLastPrefix = ~std::uint64_t{0};

// A value's prefix is a number that sorts like it, but may be equal for different values.

std::uint64_t prefix_of(std::uint8_t value) {
  return value;
}
std::uint64_t prefix_of(std::int64_t value) {
  return static_cast<std::uint64_t>(value) ^ kSignBit;
}
std::uint64_t prefix_of(double value) {
  if (std::isnan(value)) return kLastPrefix;
  const auto bits = std::bit_cast<std::uint64_t>(value == 0 ? 0.0 : value);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}
std::uint64_t prefix_of(const StringRef& value) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, value.data(), std::min(value.size(), sizeof bytes));
  return __builtin_bswap64(bytes);
}
std::uint64_t prefix_of(GeoPoint /*value*/) {
  return 0;
}

struct SortEntry {
  std::uint64_t prefix;  ///< Of the first key, so that most comparisons touch no column.
  std::size_t row;
};

std::vector<SortEntry> entries_for(const SortKey& key, const Column& column) {
  std::vector<SortEntry> entries(column.size());
  const std::uint64_t flip = key.descending ? kLastPrefix : 0;
  const std::uint64_t null_prefix = key.nulls_first ? 0 : kLastPrefix;
  with_storage(column.type(), [&]<typename T>(T) {
    const T* values = column.values<T>();
    for (std::size_t row = 0; row < entries.size(); ++row) {
      entries[row] = {column.is_null(row) ? null_prefix : prefix_of(values[row]) ^ flip, row};
    }
  });
  return entries;
}

int compare_by(const SortKey& key, const Column& column, std::size_t a, std::size_t b) {
  const int order = compare_values(column, a, column, b);
  const bool reversed = column.is_null(a) || column.is_null(b) ? key.nulls_first : key.descending;
  return reversed ? -order : order;
}

/// The numbers of the first `limit` rows in the order of the keys. Ties keep their order.
std::vector<RowNumber> sorted_rows(const std::vector<SortKey>& keys,
                                   const std::vector<Column>& columns, std::size_t limit) {
  std::vector<SortEntry> entries = entries_for(keys[0], columns[0]);
  const auto before = [&](const SortEntry& a, const SortEntry& b) {
    if (a.prefix != b.prefix) return a.prefix < b.prefix;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      const int order = compare_by(keys[key], columns[key], a.row, b.row);
      if (order != 0) return order < 0;
    }
    return a.row < b.row;
  };
  if (limit < entries.size()) {
    std::nth_element(entries.begin(), entries.begin() + limit, entries.end(), before);
    entries.resize(limit);
  }
  std::sort(entries.begin(), entries.end(), before);
  std::vector<RowNumber> rows(entries.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = entries[i].row;
  return rows;
}

class Sort final : public Operator {
 public:
  Sort(const std::vector<SortKey>& keys, std::size_t width, std::size_t limit, Context& context)
      : keys_(keys), width_(width), limit_(limit), context_(context) {}

  void push(std::size_t /*port*/, const Batch& batch) override {
    Batch rows = demanded_part(batch, {.columns = context_.demand().columns});
    Failures failures;
    for (const SortKey& key : keys_) rows.columns.push_back(evaluate(*key.expr, batch, failures));
    if (!failures.empty()) {
      rows = rows.gather(reject_failures(context_, rows.rows, std::move(failures)));
    }
    for (std::size_t row = 0; row < rows.rows; ++row) {
      last_start_ = std::max(last_start_, rows.starts()[row]);
    }
    held_.append(rows.columns, rows.rows);
    if (held_.size() > kSurplusRows && (held_.size() - kSurplusRows) / 2 > limit_) drop_surplus();
  }

  void advance(std::size_t /*port*/, Time time) override {
    if (time != kForever) return;
    const std::vector<RowNumber> order = first_rows();
    for (std::span<const RowNumber> rest = order; !rest.empty();) {
      const std::size_t count = std::min(rest.size(), context_.batch_rows());
      emit(rest.first(count));
      rest = rest.subspan(count);
    }
    held_ = RowStore();
    context_.advance(kForever);
  }

  StateSize state() const override { return {held_.size(), held_.bytes()}; }

  void save(StateWriter& out) const override {
    out(last_start_);
    held_.save(out);
  }

  void restore(StateReader& in) override {
    in(last_start_);
    held_.restore(in);
  }

 private:
  std::vector<RowNumber> first_rows() const {
    if (held_.size() == 0) return {};
    std::vector<RowNumber> all(held_.size());
    std::iota(all.begin(), all.end(), 0);
    std::vector<Column> columns;
    for (std::size_t key = 0; key < keys_.size(); ++key) {
      columns.push_back(held_.gather(width_ + key, all));
    }
    return sorted_rows(keys_, columns, limit_);
  }

  void drop_surplus() {
    const std::vector<RowNumber> best = first_rows();
    RowStore kept;
    kept.append(held_.gather(best), best.size());
    held_ = std::move(kept);
  }

  void emit(std::span<const RowNumber> rows) {
    Batch batch{rows.size(), {}, Column(TypeId::Timestamp, rows.size())};
    std::fill_n(batch.start.values<Time>(), rows.size(), last_start_);
    for (std::size_t column = 0; column < width_; ++column) {
      batch.columns.push_back(held_.gather(column, rows));
    }
    context_.emit(batch);
  }

  const std::vector<SortKey>& keys_;
  std::size_t width_;
  std::size_t limit_;
  Context& context_;
  RowStore held_;  ///< The columns, then the keys.
  Time last_start_ = kBeforeTime;
};

Schema sorted_schema(Schema schema) {
  for (Field& field : schema.fields) {
    field.offset.low = kNever;
    field.window = nullptr;
  }
  schema.timing = {.clock = schema.timing.clock, .written_as = schema.timing.written_as};
  return schema;
}

class SortBlueprint final : public Blueprint {
 public:
  SortBlueprint(const Schema& input, std::vector<SortKey> keys, std::size_t limit)
      : Blueprint({sorted_schema(input)}), keys_(std::move(keys)), limit_(limit) {}

  Demand demand_on(std::size_t /*port*/, std::span<const Demand> readers) const override {
    Demand demand{.columns = joint_demand(outputs()[0].size(), readers).columns,
                  .exact_if_ordered = true};
    for (const SortKey& key : keys_) add_reads(*key.expr, demand);
    return demand;
  }

  bool needs_sealed_ends(std::size_t /*port*/) const override {
    return std::any_of(keys_.begin(), keys_.end(),
                       [](const SortKey& key) { return reads_end(*key.expr); });
  }

  std::vector<Detail> describe(std::span<const Demand> /*readers*/) const override {
    std::string order;
    for (const SortKey& key : keys_) {
      order += order.empty() ? "" : ", ";
      order += to_sql(*key.expr);
      order += key.descending ? " DESC" : "";
      order += key.nulls_first ? " NULLS FIRST" : "";
    }
    return {{"order", std::move(order)},
            {"waits", "for the end of the input"},
            {"state", limit_ == kNoLimit ? "every row"
                                         : "the best " + std::to_string(limit_) + " rows so far"}};
  }

  std::unique_ptr<Operator> create(Context& context) const override {
    return std::make_unique<Sort>(keys_, outputs()[0].size(), limit_, context);
  }

 private:
  std::vector<SortKey> keys_;
  std::size_t limit_;
};

BlueprintPtr bind_sort(const OperatorCall& call) {
  auto keys = call.arguments.get<std::vector<SortKey>>("order_by");
  if (keys.empty()) {
    throw ScriptError(call.span_of("order_by"), "there is nothing to sort by", "name a column");
  }
  if (call.inputs[0].timing.live) {
    throw ScriptError(call.span, "ORDER BY needs inputs that end, and this one is live",
                      "remove it, or save the input to a file and sort that");
  }
  const auto* limit = call.arguments.find<std::int64_t>("limit");
  if (limit != nullptr && *limit < 0) {
    throw ScriptError(call.span_of("limit"), "the limit cannot be negative", "give 0 or more");
  }
  return std::make_shared<SortBlueprint>(call.inputs[0], std::move(keys),
                                         limit != nullptr ? *limit : kNoLimit);
}

}  // namespace

OperatorDescriptor sort_operator() {
  return {.name = "SORT",
          .help =
              "Sorts an input that ends; ties keep their order. The rows then all start at the "
              "input's last start and never end.",
          .example = "SORT({order_by = ['k DESC', 'v']}, a)",
          .parameters = {{"order_by", ParameterKind::SortKeys,
                          "Expressions, each with DESC or NULLS FIRST if wanted.", true},
                         {"limit", ParameterKind::Integer,
                          "Keeps only this many rows, in memory that follows that number."}},
          .bind = bind_sort};
}

}  // namespace braid
