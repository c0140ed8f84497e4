#pragma once

#include "tests/model/generator/spelling.hpp"

namespace braid::model {

/// What a column is good for.
enum class Role {
  Instant,
  Id,        ///< The row's number in its source.
  Key,       ///< Numbers or text.
  Group,     ///< 0, 1, 2 or NULL.
  Number,    ///< Small, and exact in any sum.
  Position,  ///< Never decreases in its source.
  Other,
};

struct Column {
  std::string name;       ///< Unique in the script, so that no language needs a qualifier.
  std::string reference;  ///< How an expression over the node's text names it.
  Type type;
  Role role;
  bool near_start = false;  ///< A time that lies a bounded distance from the row's start.
};
using Columns = std::vector<Column>;

/// What a node's text is, from the form that may stand anywhere to the one that may stand in the
/// fewest places.
enum class Form {
  Name,
  Call,        ///< Of a PQL operator.
  Aliased,     ///< An item of FROM, without a window.
  Windowed,    ///< An item of FROM.
  Joined,      ///< A FROM clause that JOIN may continue.
  Listed,      ///< A FROM clause that only a comma may continue.
  Correlated,  ///< A FROM clause whose WHERE holds EXISTS, so nothing may continue it.
  Query,
};

/// A piece of a script, with the result that the model gives it.
struct Node {
  Form form = Form::Name;
  std::string text;
  Words where;  ///< Conjuncts that wait for a WHERE clause.

  Columns columns;
  Rows rows;
  bool ties_are_ordered = true;  ///< Whether the semantics fix the order among equal starts.
  bool is_table = false;
  bool is_short_lived = false;  ///< Whether a time window bounds every interval.

  Words names(const Positions& positions) const;
  Words references(const Positions& positions) const;
  Positions all_columns() const;

  /// `FROM ... WHERE ...`
  std::string from_where() const;
  /// The select list that gives these columns their names.
  std::string select_list(const Positions& positions) const;

  /// Gives the node a new text, whose result has the columns under their own names.
  void rewrite(Form new_form, std::string new_text);
  void keep_columns(const Positions& positions);

  /// Throws Unsuitable unless the order among equal starts is fixed.
  void require_order() const;
};

}  // namespace braid::model
