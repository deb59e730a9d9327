// The trace file, and all that takes a loaded trace on trust.
#include <sys/mman.h>

#include "oracle/reader.h"
#include "target.h"
#include "walcrash/sim/state/states.h"
#include "walcrash/trace/codec.h"
#include "walcrash/trace/describe.h"
#include "walcrash/trace/file.h"

namespace walcrash::fuzz {
namespace {

constexpr std::size_t kMostSimulatedEvents = 32;

// Checksums stop most mutations, so an input without the magic is taken for the unpacked stream.
trace::Trace parse(std::string_view input) {
  if (!input.starts_with("walcrash")) {
    // Both formats get their share of the inputs.
    const std::uint64_t format = 1 + (input.size() % trace::kNewestFormat);
    return trace::decode([&] { return std::exchange(input, {}); }, format);
  }
  const Fd file(::memfd_create("trace", MFD_CLOEXEC));
  write_all(file.get(), input, "a file in memory");
  return trace::load(fmt::format("/proc/self/fd/{}", file.get()));
}

void simulate(const sim::TracePtr& trace, std::uint64_t seed) {
  static const std::vector<model::Model> kModels = model::load_all({"linux", "ext4", "btrfs"});
  const oracle::Reader reader{.seed = seed, .steps = 12};
  unsigned visits = 0;
  sim::for_each_state(trace, kModels[seed % kModels.size()], seed % 2 == 0 ? 512 : 4096,
                      trace->events.size(), [&](sim::View& view) {
                        reader.read(view);
                        return ++visits < 4;
                      });
}

}  // namespace

Shape shape() {
  return {};
}

void run(std::string_view input) {
  const auto trace = std::make_shared<trace::Trace>();
  if (!accepted(input, [&] { *trace = parse(input); })) return;
  std::string stream;
  trace::encode(*trace, [&](std::string_view piece) { stream += piece; });
  const std::uint64_t digest = trace::digest(*trace);
  std::string_view rest = stream;
  if (trace::digest(trace::decode([&] { return std::exchange(rest, {}); },
                                  trace::format_of(*trace))) != digest) {
    fail("the trace changes when it is saved and loaded");
  }
  trace::describe_all(*trace);
  if (trace->events.size() <= kMostSimulatedEvents) simulate(trace, digest);
}

}  // namespace walcrash::fuzz
