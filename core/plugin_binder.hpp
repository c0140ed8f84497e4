#pragma once

#include <functional>
#include <string>

#include "core/registry.hpp"

namespace braid {

/// The `bind` of an operator that comes from a plugin.
struct PluginBinder {
  /// `NAME (plugin geo)`.
  std::string label;
  std::function<BlueprintPtr(const OperatorCall&)> bind;

  BlueprintPtr operator()(const OperatorCall& call) const { return bind(call); }
};

/// What messages call an operator: its name, and its plugin if it has one.
inline const std::string& label_of(const OperatorDescriptor& descriptor) {
  const auto* binder = descriptor.bind.target<PluginBinder>();
  return binder != nullptr ? binder->label : descriptor.name;
}

}  // namespace braid
