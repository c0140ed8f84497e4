#pragma once

#include <braid/plugin/columns.hpp>
#include <braid/plugin/errors.hpp>
#include <cstring>

namespace braid::plugin {

struct StateSize {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
};

/// Where an operator saves its state.
class StateWriter {
 public:
  explicit StateWriter(braid_context* context) : context_(context) {}

  template <typename T>
  requires std::is_trivially_copyable_v<T>
  void write(const T& value) { write_bytes(&value, sizeof value); }

  void write_text(std::string_view text) {
    write<std::uint64_t>(text.size());
    write_bytes(text.data(), text.size());
  }

  void write_bytes(const void* data, std::size_t bytes) {
    detail::check(detail::host->write_state(context_, data, bytes));
  }

 private:
  braid_context* context_;
};

/// Gives back what a StateWriter took, in the same order.
class StateReader {
 public:
  StateReader(std::uint32_t version, std::string_view state) : version_(version), rest_(state) {}

  /// The operator's `state_version` at the time of saving.
  std::uint32_t version() const { return version_; }

  template <typename T>
  requires std::is_trivially_copyable_v<T> T read() {
    T value;
    std::memcpy(static_cast<void*>(&value), read_bytes(sizeof value).data(), sizeof value);
    return value;
  }

  std::string_view read_text() { return read_bytes(read<std::uint64_t>()); }

  std::string_view read_bytes(std::size_t bytes) {
    if (bytes > rest_.size()) throw std::runtime_error("the saved state ends too early");
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes);
    return taken;
  }

 private:
  std::uint32_t version_;
  std::string_view rest_;
};

namespace detail {

/// Fills in the callbacks that every kind of table with instances has.
template <typename Instance, typename Table>
void connect_lifetime(Table& table) {
  table.destroy = [](void* instance) { delete static_cast<Instance*>(instance); };
  if constexpr (requires { &Instance::state; }) {
    table.measure = [](void* instance, std::uint64_t* rows, std::uint64_t* bytes) {
      guarded([&] {
        const StateSize size = static_cast<Instance*>(instance)->state();
        *rows = size.rows;
        *bytes = size.bytes;
      });
    };
  }
}

/// The same, and those that save and restore an instance.
template <typename Instance, typename Table>
void connect_state(Table& table) {
  connect_lifetime<Instance>(table);
  if constexpr (requires(Instance & instance, StateWriter & state) { instance.save(state); }) {
    table.save = [](void* instance, braid_context* context) {
      StateWriter state(context);
      return guarded([&] { static_cast<Instance*>(instance)->save(state); });
    };
    table.restore = [](void* instance, std::uint32_t version, const void* saved,
                       std::uint64_t bytes) {
      StateReader state(version, {static_cast<const char*>(saved), bytes});
      return guarded([&] { static_cast<Instance*>(instance)->restore(state); });
    };
  }
}

}  // namespace detail

}  // namespace braid::plugin
