#pragma once

#include <optional>

#include "plugins/brokers/access.hpp"

namespace mqtt {

/// The options that a source and a sink have in common.
struct Settings {
  /// Throws BadArgument.
  Settings(const braid::plugin::Setup& setup, const braid::plugin::Address& address);

  /// The options that are read here, after a side's own. Only a source has `persistent`.
  static std::vector<braid::plugin::Parameter> parameters_after(
      std::vector<braid::plugin::Parameter> own);

  brokers::Access access;
  brokers::HostAndPort broker;
  std::string topic;
  int qos;
  std::string client_id;  ///< Empty for one that is made up.
  bool is_persistent = false;
  std::chrono::seconds keepalive;
  std::optional<bool> is_version_5;  ///< Not set: 5, unless the broker refuses that.
};

}  // namespace mqtt
