#pragma once

#include "tests/model/generator/steps.hpp"

namespace braid::model {

/// What a case is sure to contain: a join that reads a window, with or without an aggregate above
/// it. Consecutive seeds go through every recipe.
struct Recipe {
  static constexpr std::size_t kCount = kJoinNames.size() * kWindowNames.size() * 2;

  explicit Recipe(std::uint64_t seed);
  std::string describe() const;

  JoinKind join;
  WindowKind window;
  bool has_aggregate;
};

/// A script with one result, the files that it reads, and the rows that it must give.
struct Case {
  std::string script;
  std::map<std::string, std::string> files;
  Columns columns;
  Rows rows;
  bool is_large = false;
};

Case generate_case(std::uint64_t seed);

}  // namespace braid::model
