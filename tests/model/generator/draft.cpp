#include "tests/model/generator/draft.hpp"

#include <fmt/core.h>

namespace braid::model {

std::size_t Draft::column_for(Role role, const Columns& columns, std::size_t begin,
                              std::size_t end) {
  Positions candidates;
  for (std::size_t i = begin; i < std::min(end, columns.size()); ++i) {
    if (columns[i].role == role) candidates.push_back(i);
  }
  if (candidates.empty()) throw Unsuitable("no column has the role");
  return candidates[random.below(candidates.size())];
}

std::string Draft::pql_duration(Time ticks) {
  return random.percent(60) ? std::to_string(ticks) : fmt::format("[{}, '{}']", ticks, unit());
}

std::string Draft::cql_duration(Time ticks) {
  return random.percent(60) ? std::to_string(ticks) : fmt::format("{} {}", ticks, unit());
}

std::string Draft::interval(Time ticks) const {
  return fmt::format("INTERVAL {} {}", ticks, unit());
}

void Draft::reduce(Node& node, Form form) {
  if (node.form <= form) return;
  if (form >= Form::Aliased && random.percent(60)) {
    close(node);
    node.rewrite(Form::Aliased, fmt::format("({}) {}", node.text, fresh_name("q")));
  } else {
    declare(node);
  }
}

void Draft::call(const std::string& name, const Words& parameters, Node& node, Node* second) {
  Words arguments;
  if (!parameters.empty()) arguments.push_back("{" + joined(parameters) + "}");
  for (Node* input : {&node, second}) {
    if (input == nullptr) continue;
    reduce(*input, random.one_of({Form::Name, Form::Call}));
    arguments.push_back(input->text);
  }
  node.rewrite(Form::Call, fmt::format("{}({})", name, joined(arguments)));
}

void Draft::close(Node& node) {
  if (node.form == Form::Query) return;
  const Positions all = node.all_columns();
  const bool has_own_names = node.names(all) == node.references(all);
  const std::string items = has_own_names ? "*" : node.select_list(all);
  node.rewrite(Form::Query, fmt::format("SELECT {} {}", items, node.from_where()));
}

void Draft::rename(Node& node) {
  reduce(node, Form::Name);
  const std::string alias = fresh_name("x");
  node.rewrite(Form::Aliased, node.text + " " + alias);
  for (Column& column : node.columns) {
    column.reference = alias + "." + column.name;
    column.name += alias;
  }
}

void Draft::declare(Node& node) {
  const std::string name = fresh_name("view");
  if (node.form == Form::Call) {
    script += fmt::format("{} = {}\n", name, node.text);
  } else {
    close(node);
    script += fmt::format("CREATE VIEW {} AS {};\n", name, node.text);
  }
  node.rewrite(Form::Name, name);
}

}  // namespace braid::model
