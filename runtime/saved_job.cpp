#include "runtime/saved_job.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <cstring>

#include "core/saved_state.hpp"

namespace braid {
namespace {

constexpr std::string_view kMark = "braidjob";
/// Raise it with any change to what a stage or an operator saves.
constexpr std::uint64_t kFormatVersion = 1;

/// The 64-bit words after the mark.
enum HeaderWord : std::size_t { kVersion, kProgramHash, kPlanHash, kNow, kHeaderWords };
constexpr std::size_t kWordBytes = sizeof(std::uint64_t);
constexpr std::size_t kHeaderBytes = kMark.size() + kHeaderWords * kWordBytes;

std::uint64_t hash_of(std::string_view bytes) {
  return XXH3_64bits(bytes.data(), bytes.size());
}

void append_word(std::string& bytes, std::uint64_t word) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

std::uint64_t word_at(std::string_view bytes, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

/// Covers what decides the shape of the operators' state, and no wording, path or secret.
std::uint64_t hash_of(const Plan& plan) {
  StateWriter shape;
  for (const NodeId id : plan.in_order()) {
    const Node& node = plan[id];
    shape(node.descriptor->name, id, node.strategy != nullptr);
    for (const Stream input : plan.inputs(id)) shape(input.node, input.port);
    for (std::size_t port = 0; port < node.demands.size(); ++port) {
      const Schema& schema = node.blueprint->outputs()[port];
      const Demand& demand = node.demands[port];
      shape(schema.timing.clock, schema.timing.live, demand.order, demand.ends, demand.columns);
      for (const Field& field : schema.fields) shape(field.name, field.type.id, field.type.tick);
    }
  }
  return hash_of(shape.bytes());
}

}  // namespace

std::string SavedJob::seal(const PreparedPlan& prepared, std::string_view state) {
  std::string bytes(kMark);
  bytes.reserve(kHeaderBytes + state.size() + kWordBytes);
  for (const std::uint64_t word :
       {kFormatVersion, hash_of(prepared.identity), hash_of(prepared.plan),
        static_cast<std::uint64_t>(prepared.environment.now)}) {
    append_word(bytes, word);
  }
  bytes += state;
  append_word(bytes, hash_of(bytes));
  return bytes;
}

SavedJob::SavedJob(std::string_view bytes, const Program& program) {
  if (!bytes.starts_with(kMark)) {
    throw ScriptError({}, "these bytes are not a saved job", "give what Job::save returned");
  }
  const std::size_t checked = bytes.size() - kWordBytes;
  if (checked < kHeaderBytes || word_at(bytes, checked) != hash_of(bytes.substr(0, checked))) {
    throw RunError(render_diagnostic("error", {}, "the saved job is damaged or cut short",
                                     "resume from an earlier one, or start anew"));
  }
  const auto header = [&](HeaderWord word) {
    return word_at(bytes, kMark.size() + word * kWordBytes);
  };
  if (header(kVersion) != kFormatVersion) {
    throw ScriptError({},
                      fmt::format("the job was saved in format {}, and braid {} reads format {}",
                                  header(kVersion), version(), kFormatVersion),
                      "resume it with the release that saved it");
  }
  if (header(kProgramHash) != hash_of(program.identity)) {
    throw ScriptError({}, "the script or dataflow has changed since the job was saved",
                      "resume it with the same text, variables and settings, or start anew");
  }
  plan_hash_ = header(kPlanHash);
  now_ = static_cast<Time>(header(kNow));
  state_ = bytes.substr(kHeaderBytes, checked - kHeaderBytes);
}

void SavedJob::check_plan(const Plan& plan) const {
  if (plan_hash_ == hash_of(plan)) return;
  throw ScriptError(
      {}, "the plan has changed since the job was saved",
      "resume it with the same inputs, columns and outputs, and the same `times` and `optimize`");
}

}  // namespace braid
