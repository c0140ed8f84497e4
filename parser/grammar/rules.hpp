#pragma once

#include <vector>

#include "parser/grammar/primitives.hpp"

// The rules that the grammars share. Each is compiled once, in the file that defines it.

namespace braid::syntax {

// expression.cpp
inline constexpr x3::rule<struct ExpressionTag, ast::Expr> expression = "expression";
inline constexpr x3::rule<struct ColumnTag, ast::Expr> column = "column";
inline constexpr x3::rule<struct StarTag, ast::Expr> star = "star";
inline constexpr x3::rule<struct SortKeyTag, ast::SortKey> sort_key = "sort key";
inline constexpr x3::rule<struct TypeNameTag, ast::Name> type_name = "type";

// pql.cpp
/// `a.b.c` as one name.
inline constexpr x3::rule<struct DottedNameTag, ast::Name> dotted_name = "dotted name";
/// `(a, b, c)`.
inline constexpr x3::rule<struct NameListTag, std::vector<ast::Name>> name_list = "names";
/// `1:`.
inline constexpr x3::rule<struct PortTag, std::size_t> port = "port";
inline constexpr x3::rule<struct ValueTag, ast::Value> value = "value";
/// `a = 1, b = 2`.
inline constexpr x3::rule<struct SettingsTag, std::vector<ast::Parameter>> settings = "settings";
/// Settings in `{ }` or `< >`.
inline constexpr x3::rule<struct ParametersTag, std::vector<ast::Parameter>> parameters =
    "parameters";
inline constexpr x3::rule<struct AssignmentTag, ast::Assignment> assignment = "assignment";

// relation.cpp
inline constexpr x3::rule<struct ExtentTag, ast::Extent> extent = "extent";
inline constexpr x3::rule<struct AliasTag, ast::Name> alias = "alias";
/// One item of a FROM list, with its joins.
inline constexpr x3::rule<struct RelationTag, ast::Relation> relation = "relation";

// query.cpp
inline constexpr x3::rule<struct QueryTag, ast::Query> query = "query";

BOOST_SPIRIT_DECLARE(decltype(expression), decltype(column), decltype(star), decltype(sort_key),
                     decltype(type_name), decltype(dotted_name), decltype(name_list),
                     decltype(port), decltype(value), decltype(settings), decltype(parameters),
                     decltype(assignment), decltype(extent), decltype(alias), decltype(relation),
                     decltype(query))

}  // namespace braid::syntax
