#pragma once

#include "operators/io/input/source_plan.hpp"
#include "operators/io/input/values/survey.hpp"

// Warnings about a file that reads without an error, but perhaps not as the user means it.

namespace braid {

/// Of a column in which nothing in a file with semicolons tells what `1.234` or `1,234` is.
void warn_of_doubtful_marks(const OpenInput& input, const Survey& file, const SourcePlan& plan,
                            const OperatorCall& call);

/// Of a file in a glob whose columns are not those of the files before it. False if they are.
bool warn_of_other_columns(const OpenInput& input, const Survey& file, const Survey& earlier,
                           const OperatorCall& call);

}  // namespace braid
