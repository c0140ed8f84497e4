#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/diagnostic.hpp"

namespace braid {

/// Whether a transport's property with this name, such as `ssl.key.pem`, holds a secret.
bool is_secret_property(std::string_view name);

/// In a URI after its `://`, the place of the `@` that ends the user and password; npos if none.
std::size_t end_of_user_info(std::string_view rest);

/// A line of a script or a message, with a star for each byte of a password in a URI and of
/// the value in `password = '...'` and the like. A `${variable}` stays as it is.
std::string with_secrets_starred(std::string_view text);

/// Values that no plan or message may show.
class Secrets {
 public:
  void add(std::string value, std::string stand_in = "***");
  /// The values of the `${env:NAME}` in a text of a script, if they are that long. Each is shown as
  /// it is written there.
  void add_environment(std::string_view script, std::size_t shortest = 0);
  void add_environment(const Span& span);

  std::string hidden_in(std::string_view text) const;

 private:
  struct Secret {
    std::string value;
    std::string stand_in;
  };

  std::vector<Secret> secrets_;  ///< The longest first.
};

}  // namespace braid
