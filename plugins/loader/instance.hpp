#pragma once

#include <memory>
#include <string>
#include <vector>

#include "plugins/loader/host.hpp"
#include "plugins/loader/port_merger.hpp"

namespace braid::plugins {

/// A plugin's operator at run time. Whatever the plugin emits is checked before any other operator
/// sees it, and a fault is a RunError that names the plugin.
class Instance final : public Operator, private braid_context {
 public:
  Instance(const Binding& use, const std::vector<Schema>& outputs, Context& context);

  void push(std::size_t port, const Batch& batch) override;
  void advance(std::size_t port, Time time) override;
  StateSize state() const override;
  void save(StateWriter& out) const override;
  void restore(StateReader& in) override;

 private:
  struct Destroyer {
    void (*destroy)(void*);

    void operator()(void* instance) const {
      if (destroy != nullptr) destroy(instance);
    }
  };

  template <typename Callback>
  void run(const Callback& callback);
  void finish(Bridge& used, braid_error error) const;
  void deliver(std::size_t port, const Batch& batch);
  Batch import_times(const braid_batch& theirs, std::size_t width) const;
  Column import_field(const braid_batch& theirs, std::size_t column, const Field& field) const;
  void check_times(const Batch& batch, std::size_t output);

  braid_column evaluate(const Parameter& parameter, const braid_batch& theirs) override;
  void emit(std::uint32_t output, const braid_batch& theirs, const Positions* selection) override;
  void reject(Time start, const std::string& message) override;
  void warn(const std::string& message) override;

  const braid_operator& table_;
  const std::vector<Schema>& outputs_;
  Context& context_;
  bool is_running_ = false;  ///< In `push` or `advance`.

  PortMerger waiting_;
  std::vector<Time> input_times_;
  Time time_ = kNever;
  /// For each output, the earliest start that its next row may have.
  std::vector<Time> earliest_;

  /// What the plugin may point at during a callback: first one result for each parameter, and then
  /// the columns of the batch that it was given.
  std::vector<Column> lent_;
  std::unique_ptr<void, Destroyer> instance_;
};

}  // namespace braid::plugins
