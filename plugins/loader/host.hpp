#pragma once

#include <braid/plugin.h>

#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "core/expr/kernel.hpp"
#include "core/registry.hpp"
#include "plugins/loader/abi.hpp"

namespace braid::plugins {

/// The functions that plugins call.
const braid_host& host();

/// Carries an exception around a plugin's stack frames, which it must not unwind.
class Bridge {
 public:
  /// Runs the body of a host function. After one has failed, no other runs.
  template <typename Body>
  braid_status guard(Body&& body) noexcept {
    try {
      if (!failure_) std::forward<Body>(body)();
    } catch (...) {
      failure_ = std::current_exception();
    }
    return failure_ ? 1 : 0;
  }

  /// Takes a callback's result. Throws what a host function met, or else the plugin's own error as
  /// a Misuse.
  void finish(braid_error error);

 private:
  std::exception_ptr failure_;
};

/// An operator of a plugin, as the loader checked it.
struct OperatorType {
  braid_operator table{};
  /// `NAME (plugin geo)`, for messages.
  std::string label;
  std::vector<Parameter> parameters;

  bool has(std::uint32_t trait) const { return (table.traits & trait) != 0; }
};

/// One use of such an operator.
struct Binding {
  std::shared_ptr<const OperatorType> type;
  Arguments arguments;
  std::vector<Schema> inputs;
  Span span;

  const Schema& input(std::uint32_t port) const;
  const Field& field(std::uint32_t port, std::uint32_t column) const;
  const Parameter& parameter(const char* name) const;
};

}  // namespace braid::plugins

struct braid_call {
  braid::Invocation& invocation;
  braid::Column& result;
  bool may_fail;
  braid::plugins::Bridge bridge{};
};

/// The host functions of an operator. Those of another phase than the one that derives from this
/// throw a Misuse.
struct braid_context {
  explicit braid_context(const braid::plugins::Binding& use) : binding(use) {}
  virtual ~braid_context() = default;

  virtual void add_field(std::uint32_t output, const braid::Field& field);
  virtual void describe(const braid::Detail& detail);
  virtual void blame(const braid::Parameter& parameter);

  virtual braid_column evaluate(const braid::Parameter& parameter, const braid_batch& batch);
  /// `selection` is null for all rows.
  virtual void emit(std::uint32_t output, const braid_batch& batch,
                    const braid::Positions* selection);
  virtual void reject(braid::Time start, const std::string& message);
  virtual void warn(const std::string& message);
  virtual void write_state(std::string_view bytes);

  const braid::plugins::Binding& binding;
  braid::plugins::Bridge bridge;
};
