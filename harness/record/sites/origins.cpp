#include "walcrash/record/sites/origins.h"

#include <unistd.h>

#include <array>
#include <cstring>

#include <fmt/ranges.h>

#include "walcrash/base/hash.h"
#include "walcrash/base/stop.h"
#include "walcrash/tracer/machine.h"

namespace walcrash::record {
namespace {

// A site is this many frames of the program's own, since a stream or a printf may use up as many in
// the runtime libraries.
constexpr std::size_t kDepth = 7;
constexpr std::size_t kMostFrames = 32;
constexpr std::size_t kShownFrames = 3;

// Reads a stack a window at a time, since neighbouring frames are close.
class Stack {
 public:
  explicit Stack(const tracer::Tracee& tracee) : tracee_(tracee) {}

  // 0 if it cannot be read.
  std::uint64_t word(std::uint64_t address) {
    std::uint64_t value = 0;
    if (address < begin_ || address - begin_ + sizeof value > size_) {
      begin_ = address;
      size_ = tracee_.read(address, window_);
    }
    if (size_ >= sizeof value) std::memcpy(&value, &window_.at(address - begin_), sizeof value);
    return value;
  }

 private:
  const tracer::Tracee& tracee_;
  std::array<char, 1024> window_{};
  std::uint64_t begin_ = 0;
  std::size_t size_ = 0;
};

std::uint64_t plus(std::uint64_t address, std::int64_t distance) {
  return address + static_cast<std::uint64_t>(distance);
}

}  // namespace

trace::Origin Origins::of(const tracer::Tracee& tracee, const tracer::Invocation& call) {
  Process& process = process_of(tracee.pid);
  trace::Origin origin{trace_.names.intern(call.call->name), process.id};
  if (tracee.tid != tracee.pid) origin.thread = static_cast<std::uint32_t>(tracee.tid);
  std::vector<Frame> frames = unwind(tracee, process, call);
  if (frames.empty()) return origin;

  std::uint64_t key = hash_bytes(call.call->name);
  for (const Frame frame : frames)
    key = hash_mix(hash_mix(key, frame.binary->hash()), frame.offset);
  const auto [site, is_new] = sites_.try_emplace(key, trace_.sites.next_id());
  if (is_new) frames_.emplace(trace_.sites.add({key}), std::move(frames));
  origin.site = site->second;
  return origin;
}

void Origins::forget(pid_t pid, bool has_ended) {
  const auto known = processes_.extract(pid);
  if (known) before_exec_[pid] = known.mapped().id;
  if (has_ended) before_exec_.erase(pid);
}

Origins::Process& Origins::process_of(pid_t pid) {
  if (const auto known = processes_.find(pid); known != processes_.end()) return known->second;
  const tracer::Tracee process{pid, pid};
  trace::Process entry{static_cast<std::uint32_t>(pid), process.name()};
  if (const auto former = before_exec_.find(pid); former != before_exec_.end()) {
    entry.parent = former->second;
  } else if (const pid_t parent = process.status_field("PPid");
             tracer::Tracee{parent, parent}.status_field("TracerPid") == ::gettid()) {
    entry.parent = process_of(parent).id;
  }
  return processes_[pid] = {trace_.processes.add(std::move(entry))};
}

void Origins::add_sources() {
  for (const auto& [site, frames] : frames_) {
    throw_if_interrupted();
    std::vector<std::string> places;
    for (const Frame frame : frames) {
      if (places.size() >= kShownFrames) break;
      const std::vector<std::string>& inlined = frame.binary->sources(frame.offset);
      places.insert(places.end(), inlined.begin(), inlined.end());
    }
    places.resize(std::min(places.size(), kShownFrames));
    trace_.sites[site].source = fmt::to_string(fmt::join(places, ", from "));
  }
}

Origins::Frame Origins::locate(const tracer::Tracee& tracee, Process& process,
                               std::uint64_t address) {
  const auto look = [&] {
    const auto found = process.code.upper_bound(address);
    if (found == process.code.end() || address < found->second.begin) return Frame{};
    const auto& [begin, start] = found->second;
    return Frame{start.binary, start.offset + address - begin};
  };
  const Frame frame = look();
  if (frame.binary != nullptr || !process.strays.insert(address).second) return frame;
  process.code.clear();
  for (const tracer::Mapping& mapping : tracee.mappings()) {
    if (!mapping.executable) continue;
    // Code that was generated at run time has no place that would hold in the next run.
    Binary* binary = mapping.inode == 0
                         ? nullptr
                         : &binaries_.try_emplace(mapping.path, mapping.path).first->second;
    process.code[mapping.end] = {mapping.begin, {binary, mapping.offset}};
  }
  return look();
}

std::vector<Origins::Frame> Origins::unwind(const tracer::Tracee& tracee, Process& process,
                                            const tracer::Invocation& call) {
  std::vector<Frame> frames;
  frames.reserve(kMostFrames);
  std::size_t own = 0;
  Stack stack(tracee);
  std::uint64_t next = call.instruction;
  std::uint64_t top = call.stack;
  std::optional<std::uint64_t> base;  // fetched only if a frame needs it
  while (next != 0) {
    // One byte back is inside the instruction that made the call.
    const Frame frame = locate(tracee, process, next - 1);
    if (frame.binary == nullptr) break;
    frames.push_back(frame);
    const std::optional<FrameRule>& rule = frame.binary->rule(frame.offset);
    if (!frame.binary->is_runtime(frame.offset)) ++own;
    if (!rule || own == kDepth || frames.size() == kMostFrames) break;
    if (rule->from_frame_pointer && !base) base = tracer::Registers(tracee.tid).frame_pointer();
    top = plus(rule->from_frame_pointer ? *base : top, rule->caller_stack);
    if (rule->frame_pointer) base = stack.word(plus(top, *rule->frame_pointer));
    if (rule->return_address) {
      next = stack.word(plus(top, *rule->return_address));
    } else {
      next = frames.size() == 1 ? tracer::Registers(tracee.tid).link() : 0;
    }
  }
  return frames;
}

}  // namespace walcrash::record
