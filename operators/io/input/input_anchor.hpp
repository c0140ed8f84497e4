#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "operators/io/descriptor.hpp"
#include "operators/io/fingerprint.hpp"

namespace braid {

/// Ties a saved state to the content of a source's files, as it was when it was first saved.
class InputAnchor {
 public:
  /// The paths outlive it.
  explicit InputAnchor(const std::vector<std::string>& paths) : paths_(paths) {}

  void save(StateWriter& out);
  /// Throws a ScriptError if a file has changed. `pattern` is what the paths came from.
  void restore(StateReader& in, const std::string& pattern, const Warn& warn);

 private:
  struct Mark {
    std::optional<Fingerprint> content;  ///< Nothing if it could not be read.
    /// Only where the fingerprint is of a sample.
    Time modified = 0;
  };

  static void check(const std::string& path, Mark& mark, const Warn& warn);

  const std::vector<std::string>& paths_;
  std::vector<Mark> marks_;
};

}  // namespace braid
