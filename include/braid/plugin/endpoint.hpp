#pragma once

#include <braid/plugin/operator.hpp>

// Sources and sinks.

namespace braid::plugin {

using Poll = braid_poll;

/// See braid_source and braid_sink.
struct EndpointInfo {
  const char* name = nullptr;
  const char* help = nullptr;
  const char* example = nullptr;
  std::vector<Parameter> parameters{};
  std::uint32_t traits = 0;
  std::uint32_t state_version = 0;
};

namespace detail {

template <typename Source>
void connect(braid_source& table) {
  static_assert(
      requires { &Source::bind; }, "a source needs `static void bind(Binder&)`");
  connect_setup<Source>(table);
  table.poll = [](void* instance, braid_context* context, Poll* poll) {
    return guarded([&] { static_cast<Source*>(instance)->poll(Run(context), *poll); });
  };
}

template <typename Sink>
void connect(braid_sink& table) {
  connect_setup<Sink>(table);
  table.write = [](void* instance, braid_context* context, const braid_batch* batch) {
    return guarded([&] { static_cast<Sink*>(instance)->write(Run(context), *batch); });
  };
  if constexpr (requires { &Sink::flush; }) {
    table.flush = [](void* instance, braid_context* context) {
      return guarded([&] { static_cast<Sink*>(instance)->flush(Run(context)); });
    };
  }
  if constexpr (requires { &Sink::finish; }) {
    table.finish = [](void* instance, braid_context* context) {
      return guarded([&] { static_cast<Sink*>(instance)->finish(Run(context)); });
    };
  }
}

}  // namespace detail
}  // namespace braid::plugin
