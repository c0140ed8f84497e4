#pragma once

#include <array>
#include <braid/plugin/function.hpp>
#include <braid/plugin/state.hpp>
#include <optional>
#include <vector>

namespace braid::plugin {

/// See braid_aggregate.
struct AggregateInfo {
  const char* name = nullptr;
  const char* signature = nullptr;
  const char* help = nullptr;
  const char* example = nullptr;
  /// BRAID_AGGREGATE_REMOVES follows from whether the state has `remove`.
  std::uint32_t traits = 0;
  std::uint32_t state_version = 0;
};

namespace detail {

template <typename T>
struct StoredResult {
  using Type = std::conditional_t<std::is_convertible_v<T, std::string_view>, braid_string, T>;
};
template <typename T>
struct StoredResult<std::optional<T>> : StoredResult<T> {};

/// One `State` for each group, and the loop over steps into which the compiler can inline it.
template <typename State, typename... Operands>
class Groups {
  using Returned = std::remove_cvref_t<decltype(std::declval<const State&>().result())>;
  using Result = typename StoredResult<Returned>::Type;

  static constexpr std::array<std::uint32_t, sizeof...(Operands)> kTypes{type_of<Operands>()...};
  static constexpr bool kRemoves = requires { &State::remove; };
  static constexpr bool kSavesItself = requires { &State::save; };

 public:
  static braid_aggregate describe(const AggregateInfo& info) {
    braid_aggregate table{};
    table.size = sizeof table;
    table.traits =
        (info.traits & ~BRAID_AGGREGATE_REMOVES) | (kRemoves ? BRAID_AGGREGATE_REMOVES : 0);
    table.name = info.name;
    table.signature = info.signature;
    table.help = info.help;
    table.example = info.example;
    table.operand_types = kTypes.data();
    table.operand_count = sizeof...(Operands);
    table.result_type = type_of<Result>();
    table.state_version = info.state_version;
    table.create = [](void*, void** instance) {
      return guarded([&] { *instance = new Groups(); });
    };
    table.update = [](void* instance, braid_call* call, const braid_update* update) {
      return guarded([&] { static_cast<Groups*>(instance)->take_steps(call, *update); });
    };
    connect_state<Groups>(table);
    return table;
  }

  StateSize state() const { return {0, states_.capacity() * sizeof(State) + heap_bytes_}; }

  void save(StateWriter& out) const requires(kSavesItself || std::is_trivially_copyable_v<State>) {
    out.write<std::uint64_t>(states_.size());
    for (const State& group : states_) {
      if constexpr (kSavesItself) {
        group.save(out);
      } else {
        out.write(group);
      }
    }
  }

  void restore(StateReader& in) {
    for (auto count = in.read<std::uint64_t>(); count > 0; --count) {
      if constexpr (kSavesItself) {
        states_.emplace_back().restore(in);
      } else {
        states_.push_back(in.read<State>());
      }
      heap_bytes_ += heap_bytes_of(states_.back());
    }
  }

 private:
  static std::size_t heap_bytes_of([[maybe_unused]] const State& group) {
    if constexpr (requires { &State::bytes; }) {
      return group.bytes();
    } else {
      return 0;
    }
  }

  void take_steps(braid_call* call, const braid_update& update) {
    states_.resize(update.group_count);
    for (const braid_step& step : std::span(update.steps, update.step_count)) {
      State& group = states_[step.group];
      if (step.action == BRAID_STEP_RESULT) {
        static_cast<Result*>(update.results)[step.row] =
            stored(Row(call, step.row), group.result());
        continue;
      }
      const std::size_t before = heap_bytes_of(group);
      change(group, step, update.operands, std::index_sequence_for<Operands...>{});
      heap_bytes_ += heap_bytes_of(group) - before;
    }
  }

  template <std::size_t... kIndex>
  static void change(State& group, const braid_step& step,
                     [[maybe_unused]] const braid_column* operands,
                     std::index_sequence<kIndex...> /*all*/) {
    if (step.action == BRAID_STEP_ADD) {
      group.add(Column(operands[kIndex]).template get<Operands>(step.row)...);
    } else if (step.action == BRAID_STEP_CLEAR) {
      group = State();
    } else if constexpr (kRemoves) {
      group.remove(Column(operands[kIndex]).template get<Operands>(step.row)...);
    }
  }

  template <typename T>
  static Result stored([[maybe_unused]] Row row, const T& value) {
    if constexpr (std::is_same_v<T, Result>) {
      return value;
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      return row.text(value);
    } else {
      if (value) return stored(row, *value);
      return row.null();
    }
  }

  std::vector<State> states_;
  std::size_t heap_bytes_ = 0;
};

template <typename State, typename Owner, typename... Operands>
Groups<State, std::remove_cvref_t<Operands>...> groups_for(void (Owner::*)(Operands...));

}  // namespace detail
}  // namespace braid::plugin
