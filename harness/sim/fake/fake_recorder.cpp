#include "walcrash/sim/fake/fake_recorder.h"

#include <algorithm>
#include <cstring>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/trace/tree.h"

namespace walcrash::sim {
namespace {

using trace::Fault;

std::string_view base_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

// "void ns::Log::flush(int)" becomes "flush".
std::string_view bare_function(std::string_view signature) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)";
  if (const auto at = signature.find(kUnnamed); at != std::string_view::npos) {
    if (at == signature.find('(')) signature.remove_prefix(at + kUnnamed.size());
  }
  signature = signature.substr(0, signature.find('('));
  return signature.substr(signature.find_last_of(": ") + 1);
}

void copy_file(View& state, InodeId file, trace::Trace& out) {
  constexpr std::uint64_t kChunk = 1U << 20U;
  trace::Inode& inode = out.inodes[file];
  inode.size = state.size(file);
  std::string bytes;
  for (const Range range : state.data_ranges(file)) {
    for (std::uint64_t at = range.begin; at < range.end; at += kChunk) {
      bytes.resize(std::min(kChunk, range.end - at));
      state.read(file, at, bytes);
      inode.extents.push_back({at, out.payloads->add(bytes)});
    }
  }
}

}  // namespace

FakeRecorder::FakeRecorder(trace::Trace start, const trace::FaultPlan& faults)
    : trace_(std::move(start)), injector_(faults), counts_space_(faults.disk_full.has_value()) {
  ensure(trace_.events.empty(), "a recording starts from a trace without events");
  trace_.recording.faults = trace::option_texts(faults);
}

void FakeRecorder::act_as(std::string_view process) {
  auto& all = trace_.processes;
  const auto known = std::ranges::find(all, process, &trace::Process::name);
  process_ = known != all.end() ? id_at<trace::ProcessId>(known - all.begin())
                                : all.add({.name = std::string(process)});
}

void FakeRecorder::exit() {
  trace_.events.add({trace::Exit{}, trace_.names.intern("exit_group"), process_});
}

FakeRecorder::Permit FakeRecorder::attempt(trace::Attempt attempt, Where where) {
  attempt.site = trace_.sites[site(where)].key;
  Permit permit{.bytes = attempt.bytes};
  for (const Fault& fault : injector_.hits(attempt)) {
    const std::string call =
        fmt::format("{} {}", trace::family_name(attempt.family), attempt.paths.back());
    switch (fault.kind) {
      case Fault::Kind::kFail:
        permit.error = static_cast<int>(fault.amount);
        log_fault(call + " failed with " + ::strerrorname_np(permit.error), where);
        break;
      case Fault::Kind::kShort:
        permit.bytes = std::min(permit.bytes, fault.amount);
        log_fault(
            fmt::format("{} was cut short to {} of {} bytes", call, permit.bytes, attempt.bytes),
            where);
        break;
      case Fault::Kind::kKill:
        log_fault(call + " was not reached: the process was killed", where);
        throw Killed();
      case Fault::Kind::kDelay:
        if (hold_) hold_();
        break;
    }
  }
  attempts_.push_back(std::move(attempt));
  return permit;
}

std::uint64_t FakeRecorder::take_space(FakeFile& file, Range range, bool whole,
                                       std::string_view path, Where where) {
  if (!counts_space_ || range.empty()) return range.size();
  const std::uint64_t first = range.begin / kBlockSize;
  const std::uint64_t end = ((range.end - 1) / kBlockSize) + 1;
  std::vector<bool>& allocated = file.allocated(end);
  std::uint64_t granted = injector_.allocate(
      std::count(allocated.begin() + first, allocated.begin() + end, false), whole);
  for (std::uint64_t block = first; block < end; ++block) {
    if (allocated[block]) continue;
    if (granted == 0) {
      log_fault(fmt::format("the disk is full for {}", path), where);
      return whole ? 0 : Range{range.begin, block * kBlockSize}.size();
    }
    allocated[block] = true;
    --granted;
  }
  return range.size();
}

void FakeRecorder::log(std::string_view call, trace::Action action, Where where) {
  trace_.events.add({action, trace_.names.intern(call), process_, site(where)});
}

void FakeRecorder::log_fault(std::string_view text, Where where) {
  log({}, trace::Injected{trace_.names.intern(text)}, where);
}

void FakeRecorder::add_inode(trace::FileType type) {
  trace::Permissions permissions = trace_.inodes[trace::Roots::kFirst].permissions;
  permissions.mode = type == trace::FileType::kDirectory ? 0755 : 0644;
  trace_.inodes.add({.type = type, .permissions = permissions});
}

trace::Entry FakeRecorder::entry(const Place& place) {
  return {place.directory, trace_.names.intern(place.name)};
}

trace::Blob FakeRecorder::store(std::span<const std::string_view> pieces, std::uint64_t size) {
  if (std::ranges::all_of(pieces, all_zeros)) {
    if (zeros_.size < size) zeros_ = trace_.payloads->add(std::string(size, '\0'));
    return zeros_.part(0, size);
  }
  if (pieces.size() == 1) return trace_.payloads->add(pieces.front().substr(0, size));
  std::string joined;
  for (const std::string_view piece : pieces) joined += piece;
  joined.resize(size);
  return trace_.payloads->add(joined);
}

trace::SiteId FakeRecorder::site(Where where) {
  const std::string_view file = base_name(where.file_name());
  const std::uint64_t key = hash_mix(hash_bytes(file, where.line()), where.column());
  const auto [known, added] = sites_.try_emplace(key, trace_.sites.next_id());
  if (added) {
    trace_.sites.add({key, fmt::format("{} at {}:{}", bare_function(where.function_name()), file,
                                       where.line())});
  }
  return known->second;
}

trace::Trace settled(const trace::Trace& trace) {
  trace::Tree tree(trace);
  for (const trace::Event& event : trace.events) tree.apply(event.action);
  trace::Trace out{.payloads = trace.payloads, .names = trace.names, .inodes = trace.inodes};
  for (std::size_t i = 0; i < out.inodes.size(); ++i) {
    const trace::Tree::Node& node = tree.node(id_at<InodeId>(i));
    trace::Inode& inode = out.inodes[id_at<InodeId>(i)];
    inode.permissions = node.permissions;
    inode.size = node.size;
    inode.entries = node.entries;
    inode.extents.clear();
    for (const auto& [offset, data] : node.extents) inode.extents.push_back({offset, data});
  }
  return out;
}

trace::Trace snapshot(View& state) {
  View& view = state.unnoted();
  trace::Trace out;
  out.inodes.clear();
  for (const trace::Inode& inode : view.trace().inodes) {
    out.inodes.add({.type = inode.type, .target = inode.target, .modified = inode.modified});
  }
  std::vector<bool> reached(out.inodes.size());
  for (std::vector<InodeId> waiting(out.roots.begin(), out.roots.end()); !waiting.empty();) {
    const InodeId next = waiting.back();
    waiting.pop_back();
    if (reached[index_of(next)]) continue;
    reached[index_of(next)] = true;
    trace::Permissions& permissions = out.inodes[next].permissions = view.permissions(next);
    permissions.attributes = out.names.intern(view.trace().names[permissions.attributes]);
    if (out.inodes[next].type == trace::FileType::kFile) copy_file(view, next, out);
    if (out.inodes[next].type != trace::FileType::kDirectory) continue;
    for (const Child& child : view.list(next)) {
      out.inodes[next].entries.emplace(out.names.intern(child.name), child.inode);
      waiting.push_back(child.inode);
    }
  }
  return out;
}

}  // namespace walcrash::sim
