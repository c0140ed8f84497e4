#pragma once

#include "tests/model/naive/rows.hpp"

namespace braid::model {

Rows distinct(Rows rows);
Rows except(const Rows& left, const Rows& right);

/// With no key, every change repeats every valid row.
Rows rstream(const Rows& rows, const Positions& key);
Rows istream(const Rows& rows);
Rows dstream(const Rows& rows);

}  // namespace braid::model
