#include <fmt/core.h>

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

/// Columns in which rows are often equal.
Positions repetitive_columns(Draft& draft, const Node& node, std::size_t count) {
  Positions columns;
  for (const Role role : {Role::Key, Role::Group, Role::Number}) {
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

}  // namespace

void add_filter_in_where(Draft& draft, Node& node) {
  draft.reduce(node, Form::Correlated);
  const Expression test = random_filter(draft, node.columns, 0, node.columns.size());
  node.where.push_back(test.text);
  node.form = std::max(node.form, Form::Joined);
  node.rows = filter(std::move(node.rows), test.value);
}

void add_filter(Draft& draft, Node& node) {
  if (!draft.wants_pql()) return add_filter_in_where(draft, node);
  draft.reduce(node, Form::Call);
  const Expression test = random_filter(draft, node.columns, 0, node.columns.size());
  draft.call("SELECT", {"predicate = '" + test.text + "'"}, node);
  node.rows = filter(std::move(node.rows), test.value);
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
  const std::size_t width = draft.random.between(1, 3);
  for (Node* node : {&left, &right}) {
    const Positions columns = repetitive_columns(draft, *node, width);
    is_pql ? write_project(draft, *node, columns) : write_select(draft, *node, columns);
  }
  for (std::size_t i = 0; i < width; ++i) {
    if (right.columns[i].type == Type::Double) left.columns[i].type = Type::Double;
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
