#include <fmt/core.h>

#include <algorithm>

#include "tests/model/generator/conditions.hpp"
#include "tests/model/generator/steps.hpp"
#include "tests/model/naive/aggregates.hpp"

namespace braid::model {

namespace {

constexpr std::array kStatisticNames{"COUNT", "COUNT",  "SUM",   "AVG", "MIN",
                                     "MAX",   "MEDIAN", "FIRST", "LAST"};

/// Chooses a key and aggregates over a node, and then rewrites the node to their result.
class GroupingWriter {
 public:
  GroupingWriter(Draft& draft, Node& node, bool is_pql)
      : draft_(draft), random_(draft.random), node_(node), is_pql_(is_pql) {
    draft.reduce(node, is_pql ? Form::Call : Form::Correlated);
  }

  const Grouping& grouping() const { return grouping_; }

  void add_key(std::size_t column) {
    grouping_.key.push_back(column);
    columns_.push_back(node_.columns[column]);
    columns_.back().near_start = false;
  }

  void add_usual_keys() {
    if (draft_.is_large() || random_.percent(70))
      add_key(draft_.column_for(Role::Key, node_.columns));
    if (random_.percent(30)) add_key(draft_.column_for(Role::Group, node_.columns));
  }

  void add_aggregates() {
    const std::size_t statistics = kStatisticNames.size() - (node_.ties_are_ordered ? 0 : 2);
    for (int count = random_.between(1, 4); count > 0; --count) {
      add_aggregate(static_cast<Statistic>(random_.below(statistics)));
    }
  }

  void write(Rows results, bool only_final) {
    is_pql_ ? write_pql(only_final) : write_cql(only_final);
    node_.columns = columns_;
    node_.rewrite(node_.form, node_.text);
    node_.rows = std::move(results);
    node_.is_short_lived = false;
    // Groups go by key, but the semantics do not say where NULL sorts.
    node_.ties_are_ordered =
        std::none_of(node_.rows.begin(), node_.rows.end(), [&](const Row& row) {
          return std::count(row.values.begin(), row.values.begin() + grouping_.key.size(),
                            Value{}) > 0;
        });
  }

 private:
  void add_aggregate(Statistic statistic) {
    const bool adds_up = statistic == Statistic::Sum || statistic == Statistic::Average ||
                         statistic == Statistic::Median;
    Aggregate aggregate{statistic, adds_up ? draft_.column_for(Role::Number, node_.columns)
                                           : random_.below(node_.columns.size())};
    const Column& operand = node_.columns[aggregate.column];
    const Column result = result_column(statistic, operand);
    const char* function = kStatisticNames[static_cast<int>(statistic)];
    const std::string argument = statistic == Statistic::CountRows ? "*" : operand.reference;

    if (is_pql_) {
      calls_.push_back(quoted_list({function, argument, result.name}));
    } else {
      const bool takes_options = statistic <= Statistic::Maximum;
      aggregate.distinct = takes_options && argument != "*" && random_.percent(20);
      std::string call =
          fmt::format("{}({}{})", function, aggregate.distinct ? "DISTINCT " : "", argument);
      if (takes_options && random_.percent(15)) {
        const Expression filter = random_filter(draft_, node_.columns, 0, node_.columns.size());
        aggregate.filter = filter.value;
        call += " FILTER (WHERE " + filter.text + ")";
      }
      calls_.push_back(call + " AS " + result.name);
    }
    grouping_.aggregates.push_back(aggregate);
    columns_.push_back(result);
  }

  Column result_column(Statistic statistic, const Column& operand) {
    const std::string name = draft_.fresh_name("a");
    if (statistic <= Statistic::Count) return {name, name, Type::BigInt, Role::Number};
    if (statistic == Statistic::Average || statistic == Statistic::Median) {
      return {name, name, Type::Double, Role::Other};
    }
    return {name, name, operand.type, operand.role};
  }

  void write_pql(bool only_final) {
    Words parameters{"aggregations = [" + joined(calls_) + "]"};
    if (!grouping_.key.empty())
      parameters.push_back("group_by = " + quoted_list(node_.names(grouping_.key)));
    if (only_final) parameters.emplace_back("emit = FINAL");
    draft_.call("AGGREGATE", parameters, node_);
  }

  void write_cql(bool only_final) {
    const Positions& key = grouping_.key;
    node_.rewrite(
        Form::Query,
        fmt::format("SELECT {}{} {}{}{}", key.empty() ? "" : node_.select_list(key) + ", ",
                    joined(calls_), node_.from_where(),
                    key.empty() ? "" : " GROUP BY " + joined(node_.references(key)),
                    only_final ? " EMIT FINAL" : ""));
  }

  Draft& draft_;
  Random& random_;
  Node& node_;
  bool is_pql_;
  Grouping grouping_;
  Columns columns_;
  Words calls_;
};

/// A time column that a window function may read, or none for the row's start.
std::optional<std::size_t> random_time_column(Draft& draft, const Node& node) {
  Positions candidates = node.all_columns();
  std::erase_if(candidates, [&](std::size_t i) { return !node.columns[i].near_start; });
  if (candidates.empty() || draft.random.percent(25)) return std::nullopt;
  return candidates[draft.random.below(candidates.size())];
}

std::string random_length(Draft& draft, Time ticks) {
  return draft.random.percent(50) ? std::to_string(ticks) : draft.interval(ticks);
}

void add_hop(Draft& draft, Node& node, std::optional<std::size_t> column, Words arguments) {
  Random& random = draft.random;
  const Time size = random.between(1, 14);
  const bool tumbles = random.percent(50);
  const Time slide = tumbles ? size : random.between(2, 8);
  const Time offset = random.percent(25) ? random.below(slide) : 0;
  if (!tumbles) arguments.push_back(random_length(draft, slide));
  arguments.push_back(random_length(draft, size));
  if (offset != 0) arguments.push_back(random_length(draft, offset));
  node.text =
      fmt::format("{}(TABLE {}, {})", tumbles ? "TUMBLE" : "HOP", node.text, joined(arguments));
  node.rows = hop(node.rows, column, slide, size, offset);
}

/// Returns the partition.
Positions add_session(Draft& draft, Node& node, std::optional<std::size_t> column,
                      Words arguments) {
  Positions partition;
  if (draft.random.percent(70)) partition.push_back(draft.column_for(Role::Key, node.columns));
  const Time gap = draft.random.between(1, 7);
  arguments.push_back(random_length(draft, gap));
  node.text = fmt::format("SESSION(TABLE {}{}, {})", node.text,
                          partition.empty() ? "" : " PARTITION BY " + joined(node.names(partition)),
                          joined(arguments));
  node.rows = sessions(std::move(node.rows), column, partition, gap);
  // The semantics do not say whether FIRST and LAST then go by the start or by the column.
  if (column) node.ties_are_ordered = false;
  return partition;
}

}  // namespace

void add_interval_aggregate(Draft& draft, Node& node) {
  GroupingWriter writer(draft, node, draft.wants_pql());
  writer.add_usual_keys();
  writer.add_aggregates();
  const bool only_final = draft.random.percent(25);
  writer.write(aggregate_over_intervals(node.rows, writer.grouping(), only_final), only_final);
}

void add_window_aggregate(Draft& draft, Node& node) {
  if (draft.style.clock == Clock::RowNumbers) throw Unsuitable("there is no time to cut up");
  draft.reduce(node, Form::Name);
  const auto column = random_time_column(draft, node);
  Words arguments;
  if (column) arguments.push_back("DESCRIPTOR(" + node.columns[*column].name + ")");

  const bool is_session = draft.random.percent(33);
  Positions partition;
  if (is_session) {
    partition = add_session(draft, node, column, arguments);
  } else {
    add_hop(draft, node, column, arguments);
  }
  node.form = Form::Aliased;
  const std::size_t window_start = node.columns.size();
  for (const char* edge : {"window_start", "window_end"}) {
    node.columns.push_back({draft.fresh_name("w"), edge, draft.time_type(), Role::Instant});
  }
  if (draft.random.percent(15)) add_filter_in_where(draft, node);

  GroupingWriter writer(draft, node, false);
  const std::size_t edges = is_session ? 0 : draft.random.below(4);
  if (edges != 1) writer.add_key(window_start);
  if (edges != 2) writer.add_key(window_start + 1);
  if (is_session) {
    for (const std::size_t key : partition) writer.add_key(key);
  } else {
    writer.add_usual_keys();
  }
  writer.add_aggregates();
  writer.write(aggregate_per_window(node.rows, writer.grouping()), false);
}

}  // namespace braid::model
