#include "parser/grammar/trees.hpp"

#include <algorithm>
#include <utility>

#include "parser/limits.hpp"

namespace braid::syntax {
namespace {

template <typename Node>
std::uint32_t height_of(const Node& node) {
  if constexpr (requires { node.height; }) {
    return node.height;
  } else if constexpr (requires { *node; }) {
    return node ? node->height : 0;
  } else if constexpr (requires { node.expr; }) {
    return node.expr.height;
  } else if constexpr (requires { node.query; }) {
    return node.query->height;
  } else {
    std::uint32_t highest = 0;
    for (const auto& element : node) highest = std::max(highest, height_of(element));
    return highest;
  }
}

template <typename... Children>
std::uint32_t height_above(const Span& span, const Children&... children) {
  const std::uint32_t height = std::max({height_of(children)...}) + 1;
  check_height(height, span);
  return height;
}

}  // namespace

void measure(ast::Expr& expr) {
  expr.height = height_above(expr.name.span.file ? expr.name.span : expr.span, expr.operands,
                             expr.filter, expr.query);
}

void measure(ast::Relation& relation) {
  relation.height =
      height_above(relation.span, relation.query, relation.inputs, relation.arguments, relation.on);
}

void measure(ast::Query& query) {
  check_height(query.from.size(), query.span);
  query.height = height_above(query.span, query.with, query.items, query.from, query.where,
                              query.group_by, query.having, query.left, query.right, query.order_by,
                              query.limit, query.offset);
}

ast::QueryPtr shared(ast::Query query) {
  return std::make_shared<const ast::Query>(std::move(query));
}

ast::Query select_all(ast::Relation relation) {
  ast::Query query{.span = relation.span};
  query.items.push_back({{.kind = ast::ExprKind::Star, .span = relation.span}});
  query.from.push_back(std::move(relation));
  measure(query);
  return query;
}

ast::Query select_all(ast::Query query) {
  ast::Relation relation{.kind = ast::RelationKind::Subquery, .span = query.span};
  relation.query = shared(std::move(query));
  measure(relation);
  return select_all(std::move(relation));
}

}  // namespace braid::syntax
