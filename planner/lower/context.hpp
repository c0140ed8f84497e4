#pragma once

#include <span>
#include <string>
#include <vector>

#include "parser/ast.hpp"
#include "planner/lower/binder.hpp"
#include "planner/lower/builder.hpp"

namespace braid::lower {

/// What the statement that is being lowered can reach in the rest of its script.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  /// The stream with this name. It is lowered once, however many read it.
  virtual Stream read_stream(const ast::Name& name) = 0;
  /// Likewise for a file that a query names by its URI.
  virtual Stream read_file(const ast::Name& uri) = 0;
  /// Adds an operator that has an output.
  virtual Stream call_operator(const ast::Name& name, std::span<const ast::Parameter> parameters,
                               const std::vector<Stream>& inputs) = 0;
};

/// A stream that WITH names.
struct CommonStream {
  std::string name;
  Stream stream;
};

/// The state of lowering one CQL statement.
struct QueryContext {
  Builder& builder;
  Surroundings& script;
  /// Those in scope, the innermost last.
  std::vector<CommonStream> common_streams{};
  /// The scopes of the queries whose WHERE is being lowered.
  std::vector<const Scope*> enclosing{};

  Binder binder(const Relation& relation) const {
    return {builder.environment(), relation.scope, Language::Cql,
            builder.time_type(relation.stream), &enclosing};
  }
};

}  // namespace braid::lower
