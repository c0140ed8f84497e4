#pragma once

#include "core/registry.hpp"

namespace braid {

OperatorDescriptor time_window_operator();
OperatorDescriptor element_window_operator();
OperatorDescriptor batch_window_operator();
OperatorDescriptor predicate_window_operator();
OperatorDescriptor window_operator();

// The windows that WINDOW and BATCHWINDOW choose among.

BlueprintPtr bind_time_window(const OperatorCall& call);
BlueprintPtr bind_time_batches(const OperatorCall& call);
BlueprintPtr bind_unbounded_window(const OperatorCall& call);
BlueprintPtr bind_element_window(const OperatorCall& call);
BlueprintPtr bind_predicate_window(const OperatorCall& call);

}  // namespace braid
