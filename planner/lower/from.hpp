#pragma once

#include "planner/lower/context.hpp"

namespace braid::lower {

/// The inputs of a SELECT, joined from left to right. For a VJOIN, this applies WHERE too.
Relation lower_from(QueryContext& context, const ast::Query& query);

/// The name that qualifies the columns of a file: `bids` for `data/bids.csv.gz`.
std::string file_stem(std::string_view uri);

}  // namespace braid::lower
