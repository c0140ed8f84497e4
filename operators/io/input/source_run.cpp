#include "operators/io/input/source_run.hpp"

#include <fmt/core.h>

#include <utility>

#include "operators/io/input/block_delivery.hpp"
#include "operators/io/input/live/live_source.hpp"

namespace braid {
namespace {

/// Reads regular files, one after the other.
class FileSource final : public Source {
 public:
  FileSource(const SourcePlan& plan, Context& context, std::size_t block_bytes)
      : plan_(plan), context_(context), block_bytes_(block_bytes), delivery_(plan, context) {
    for (const std::string& path : plan.paths) {
      offsets_.push_back(offsets_.back() + stored_size(path));
    }
  }

  std::optional<Wait> read() override {
    while (delivery_.is_done()) {
      if (reader_ && reader_->blocks().has_ended()) reader_.reset();
      if (!reader_ && next_path_ == plan_.paths.size()) {
        delivery_.finish();
        return std::nullopt;
      }
      if (!reader_) open_next();
      if (auto block = reader_->blocks().next()) delivery_.take(std::move(*block), name_);
    }
    delivery_.deliver();
    return std::nullopt;
  }

  StateSize state() const override { return delivery_.timeline().state(); }

  InputProgress progress() const override {
    if (!reader_) return {offsets_[next_path_], offsets_.back()};
    return {offsets_[next_path_ - 1] + reader_->bytes().stored_bytes_read(), offsets_.back()};
  }

 private:
  void open_next() {
    const OpenInput input = open_file(plan_.paths[next_path_], plan_.options.read);
    name_ = input.name;
    reader_.emplace(plan_, plan_.columns, input, context_, block_bytes_);
    ++next_path_;
  }

  const SourcePlan& plan_;
  Context& context_;
  std::size_t block_bytes_;

  std::size_t next_path_ = 0;
  std::vector<std::uint64_t> offsets_{0};  ///< Of each file and of the end, in stored bytes.
  std::string name_;
  std::optional<RowReader> reader_;
  BlockDelivery delivery_;
};

}  // namespace

void reject_source_row(RowError error, OnError policy, Context& context) {
  if (policy == OnError::Stop) {
    throw input_error(error.origin, fmt::format("{} [{}]", error.message, fault_code(error.fault)),
                      error.line);
  }
  context.reject(std::move(error), policy == OnError::Skip ? Unclaimed::Skip : Unclaimed::Stop);
}

std::unique_ptr<Source> run_source(const SourcePlan& plan, Context& context,
                                   std::size_t block_bytes) {
  if (plan.is_live) return run_live_source(plan, context, block_bytes);
  return std::make_unique<FileSource>(plan, context, block_bytes);
}

}  // namespace braid
