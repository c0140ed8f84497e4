#pragma once

#include "operators/io/input/source_plan.hpp"
#include "operators/io/input/values/survey.hpp"

// Warnings about a file that reads without an error, but perhaps not as the user means it.

namespace braid {

/// Of a column in which `1.234` is taken for a decimal, though semicolons suggest thousands.
void warn_of_doubtful_points(const OpenInput& input, const Survey& file, const SourcePlan& plan,
                             const OperatorCall& call);

/// Of a file in a glob whose columns are not those of the files before it. False if they are.
bool warn_of_other_columns(const OpenInput& input, const Survey& file, const Survey& earlier,
                           const OperatorCall& call);

}  // namespace braid
