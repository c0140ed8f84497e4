#pragma once

#include "planner/lower/builder.hpp"
#include "planner/lower/catalogue.hpp"

namespace braid::lower {

/// The rows and row errors that statements send to a named stream, as one stream that its name
/// qualifies. It has the declared columns, or else those of the first statement that feeds it.
Stream merge_feeds(Builder& builder, const Definition& definition);

}  // namespace braid::lower
