#include <fmt/core.h>

#include <algorithm>

#include "tests/model/generator/conditions.hpp"
#include "tests/model/generator/steps.hpp"
#include "tests/model/naive/sets.hpp"

namespace braid::model {

namespace {

/// Some of the columns, in any order.
Positions random_columns(Draft& draft, const Node& node, std::size_t most) {
  Positions columns = node.all_columns();
  draft.random.shuffle(columns);
  columns.resize(1 + draft.random.below(std::min(most, columns.size())));
  return columns;
}

/// One column for each role. Rows are often equal in the first three.
Positions repetitive_columns(Draft& draft, const Node& node, std::size_t count) {
  Positions columns;
  for (const Role role : {Role::Key, Role::Group, Role::Number, Role::Instant, Role::Id}) {
    if (columns.size() < count) columns.push_back(draft.column_for(role, node.columns));
  }
  return columns;
}

/// Writes `SELECT` and the columns, between the given texts.
void write_select(Draft& draft, Node& node, const Positions& columns,
                  const std::string& before = "", const std::string& after = "") {
  draft.reduce(node, Form::Correlated);
  node.rewrite(Form::Query, fmt::format("SELECT {}{}{} {}", before, node.select_list(columns),
                                        after, node.from_where()));
  node.keep_columns(columns);
}

void write_project(Draft& draft, Node& node, const Positions& columns) {
  draft.call("PROJECT", {"attributes = " + quoted_list(node.names(columns))}, node);
  node.keep_columns(columns);
}

/// For a step that moves starts, and says nothing of the order among equal ones.
void take_moved_rows(Node& node, Rows rows) {
  node.rows = std::move(rows);
  node.ties_are_ordered = false;
  node.is_short_lived = false;
  for (Column& column : node.columns) column.near_start = false;
}

/// Which of two equal rows is the newcomer matters if they start together and end apart.
Rows distinct_rows(const Node& node) {
  std::map<std::pair<Time, Values>, Time> ends;
  for (const Row& row : node.rows) {
    const Time end = ends.try_emplace({row.start, row.values}, row.end).first->second;
    if (end != row.end) node.require_order();
  }
  return distinct(node.rows);
}

void keep_where(Node& node, const Expression& test) {
  node.where.push_back(test.text);
  node.form = std::max(node.form, Form::Joined);
  node.rows = filter(std::move(node.rows), test.value);
}

Expression random_function_of(Draft& draft, const Node& node, std::size_t position) {
  const Expression operand = column_at(node.columns, position);
  if (node.columns[position].role != Role::Instant) return coalesce(operand, constant(1));
  const Time shift = draft.random.between(1, 9);
  return binary(operand, draft.random.one_of({"+", "-"}), constant(shift, draft.interval(shift)));
}

}  // namespace

void add_filter_in_where(Draft& draft, Node& node) {
  draft.reduce(node, Form::Correlated);
  keep_where(node, random_filter(draft, node.columns, 0, node.columns.size()));
}

void add_filter(Draft& draft, Node& node) {
  if (!draft.wants_pql()) return add_filter_in_where(draft, node);
  draft.reduce(node, Form::Call);
  const Expression test = random_filter(draft, node.columns, 0, node.columns.size());
  draft.call("SELECT", {"predicate = '" + test.text + "'"}, node);
  node.rows = filter(std::move(node.rows), test.value);
}

void add_computation(Draft& draft, Node& node) {
  const bool is_pql = draft.wants_pql();
  draft.reduce(node, is_pql ? Form::Call : Form::Correlated);
  const Role role = draft.random.one_of({Role::Instant, Role::Instant, Role::Group, Role::Number});
  const std::size_t position = draft.column_for(role, node.columns);
  const Expression function = random_function_of(draft, node, position);
  for (Row& row : node.rows) row.values[position] = function.value(row.values);
  node.columns[position].name = draft.fresh_name("c");
  node.columns[position].reference = function.text;

  if (!is_pql) return draft.close(node);
  Words expressions;
  for (const Column& column : node.columns) {
    expressions.push_back(quoted_list({column.reference, column.name}));
  }
  draft.call("MAP", {"expressions = [" + joined(expressions) + "]"}, node);
}

void add_bare_division(Draft& draft, Node& node) {
  draft.reduce(node, node.where.empty() ? Form::Listed : Form::Windowed);
  const std::size_t position = draft.column_for(Role::Number, node.columns);
  const double pole = draft.random.between(-2, 5);
  const auto hits_pole = [&](const Row& row) { return row.values[position] == pole; };
  if (std::any_of(node.rows.begin(), node.rows.end(), hits_pole)) return;

  const Expression divisor =
      bracketed(binary(constant(pole), "-", column_at(node.columns, position)));
  keep_where(node, binary(binary(constant(4), "/", divisor), "<", constant(4)));
}

void add_projection(Draft& draft, Node& node) {
  const Positions columns = random_columns(draft, node, 6);
  draft.wants_pql() ? write_project(draft, node, columns) : write_select(draft, node, columns);
}

void add_limit(Draft& draft, Node& node) {
  node.require_order();
  const std::size_t count = 1 + draft.random.below(node.rows.size() + 1);
  const std::size_t offset = draft.random.percent(30) ? draft.random.below(4) : 0;
  if (draft.wants_pql()) {
    draft.call("LIMIT", {fmt::format("count = {}, offset = {}", count, offset)}, node);
  } else {
    write_select(draft, node, node.all_columns());
    node.text += fmt::format(" LIMIT {} OFFSET {}", count, offset);
  }
  node.rows = limit(node.rows, count, offset);
}

void add_distinct(Draft& draft, Node& node) {
  const Positions columns = repetitive_columns(draft, node, draft.random.between(1, 3));
  if (draft.wants_pql()) {
    write_project(draft, node, columns);
    draft.call("DISTINCT", {}, node);
  } else {
    write_select(draft, node, columns, "DISTINCT ");
  }
  take_moved_rows(node, distinct_rows(node));
}

void add_set_operation(Draft& draft, Node& left, Node right) {
  const bool is_pql = draft.wants_pql();
  const std::size_t width = draft.random.one_of({1, 2, 3, 5, 5});
  for (Node* node : {&left, &right}) {
    const Positions columns = repetitive_columns(draft, *node, width);
    is_pql ? write_project(draft, *node, columns) : write_select(draft, *node, columns);
  }
  for (std::size_t i = 0; i < width; ++i) {
    if (right.columns[i].type == Type::Double) left.columns[i].type = Type::Double;
    if (!right.columns[i].near_start) left.columns[i].near_start = false;
  }

  const bool subtracts = draft.random.percent(40);
  const bool is_distinct = !subtracts && !is_pql && draft.random.percent(40);
  if (is_pql) {
    draft.call(subtracts ? "DIFFERENCE" : "UNION", {}, left, &right);
  } else {
    left.text += (subtracts ? " EXCEPT " : is_distinct ? " UNION " : " UNION ALL ") + right.text;
  }

  if (subtracts) return take_moved_rows(left, except(left.rows, right.rows));
  left.rows = union_all(std::move(left.rows), right.rows);
  left.ties_are_ordered = left.ties_are_ordered && right.ties_are_ordered;
  left.is_short_lived = left.is_short_lived && right.is_short_lived;
  if (is_distinct) take_moved_rows(left, distinct_rows(left));
}

void add_events(Draft& draft, Node& node) {
  const std::string name = draft.random.one_of({"RSTREAM", "ISTREAM", "DSTREAM"});
  Positions key;
  if (!draft.wants_pql()) {
    write_select(draft, node, random_columns(draft, node, 3), name + "(", ")");
  } else if (name == "RSTREAM" && draft.random.percent(50)) {
    key.push_back(draft.column_for(Role::Key, node.columns));
    draft.call(name, {"group_by = " + quoted_list(node.names(key))}, node);
  } else {
    draft.call(name, {}, node);
  }
  take_moved_rows(node, name == "RSTREAM"   ? rstream(node.rows, key)
                        : name == "ISTREAM" ? istream(node.rows)
                                            : dstream(node.rows));
}

}  // namespace braid::model
