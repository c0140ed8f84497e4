#pragma once

#include <braid/plugin/function.hpp>
#include <braid/plugin/operator.hpp>
#include <braid/plugin/rows.hpp>
#include <deque>

// Plugins in C++20. This is only a header, over the C interface of <braid/plugin.h>, whose comments
// are the contract. A whole plugin:
//
//   double twice(double x) { return 2 * x; }
//
//   BRAID_PLUGIN("mine", plugin) {
//     plugin.add_function<twice>({.name = "TWICE", .help = "Doubles a number."});
//   }

namespace braid::plugin {

/// Collects what a plugin offers. The texts that it is given must outlive it, as literals do.
class Plugin {
 public:
  Plugin(const braid_host* host, const char* name, void (*define)(Plugin&)) {
    detail::host = host;
    define(*this);
    table_ = {.size = sizeof(braid_plugin),
              .abi_version = BRAID_ABI_VERSION,
              .name = name,
              .functions = function_list_.data(),
              .operators = operator_list_.data(),
              .function_count = static_cast<std::uint32_t>(function_list_.size()),
              .operator_count = static_cast<std::uint32_t>(operator_list_.size())};
  }
  Plugin(const Plugin&) = delete;
  Plugin& operator=(const Plugin&) = delete;

  /// `kFunction` computes one row, and is not called for a row with a NULL operand. It may take a
  /// `Row&` first. Its other parameters and its result are those that `type_of` lists.
  template <auto kFunction>
  void add_function(const FunctionInfo& info) {
    using Loop = decltype(detail::loop_for<kFunction>(kFunction));
    function_list_.push_back(&functions_.emplace_back(Loop::describe(info)));
  }

  /// `Operator` has these members, of which the first two are required:
  ///
  ///   static void bind(Binder&);
  ///   void push(Run, std::uint32_t port, const Batch&);
  ///   explicit Operator(const Setup&);
  ///   Time advance(Run, Time);          // returns its output's progress
  ///   StateSize state() const;
  ///   void save(StateWriter&) const;    // together with the next
  ///   void restore(StateReader&);
  template <typename Operator>
  void add_operator(OperatorInfo info) {
    OperatorEntry& entry = operators_.emplace_back();
    entry.info = std::move(info);
    entry.fill_table();
    detail::connect<Operator>(entry.table);
    operator_list_.push_back(&entry.table);
  }

  const braid_plugin& table() const { return table_; }

 private:
  struct OperatorEntry {
    OperatorInfo info;
    std::deque<braid_parameter> parameters;
    std::vector<const braid_parameter*> parameter_list;
    braid_operator table{};

    void fill_table() {
      for (Parameter& parameter : info.parameters) {
        parameter.choices.push_back(nullptr);
        parameters.push_back({sizeof(braid_parameter), parameter.kind, parameter.name,
                              parameter.help, parameter.required, parameter.port,
                              parameter.choices.data()});
        parameter_list.push_back(&parameters.back());
      }
      table.size = sizeof table;
      table.traits = info.traits;
      table.name = info.name;
      table.help = info.help;
      table.example = info.example;
      table.min_inputs = info.min_inputs;
      table.max_inputs = info.max_inputs;
      table.parameters = parameter_list.data();
      table.parameter_count = static_cast<std::uint32_t>(parameter_list.size());
      table.state_version = info.state_version;
    }
  };

  std::deque<braid_function> functions_;
  std::vector<const braid_function*> function_list_;
  std::deque<OperatorEntry> operators_;
  std::vector<const braid_operator*> operator_list_;
  braid_plugin table_{};
};

}  // namespace braid::plugin

/// Defines the plugin's entry. The block after it fills in `variable`, which is a Plugin.
#define BRAID_PLUGIN(name, variable)                                                    \
  static void braid_define_plugin(::braid::plugin::Plugin&);                            \
  braid_error braid_plugin_entry(const braid_host* host, const braid_plugin** plugin) { \
    return ::braid::plugin::detail::guarded([&] {                                       \
      static const ::braid::plugin::Plugin defined(host, name, braid_define_plugin);    \
      *plugin = &defined.table();                                                       \
    });                                                                                 \
  }                                                                                     \
  static void braid_define_plugin(::braid::plugin::Plugin&(variable))
