#include "walcrash/sim/fake/fake_recorder.h"

#include <algorithm>

#include <boost/filesystem/path.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/sim/fake/fake_file.h"

namespace walcrash::sim {
namespace {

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
    : builder_(std::move(start)), injector_(faults) {
  ensure(trace().events.empty(), "a recording starts from a trace without events");
  builder_.trace().recording.faults = trace::option_texts(faults);
}

void FakeRecorder::act_as(std::string_view process) {
  auto& all = builder_.trace().processes;
  const auto known = std::ranges::find(all, process, &trace::Process::name);
  process_ = known != all.end() ? id_at<trace::ProcessId>(known - all.begin())
                                : all.add({.name = std::string(process)});
}

void FakeRecorder::follow_failed_syncs(bool evicts) {
  cleaned_.emplace(builder_.trace());
  evicts_ = evicts;
}

trace::Trace FakeRecorder::finish() && {
  if (cleaned_ && !evicts_ && cleaned_->were_used()) {
    builder_.trace().recording.limits.emplace_back(trace::CleanedPages::kLimit);
  }
  return std::move(builder_.trace());
}

void FakeRecorder::exit() {
  builder_.add({builder_.trace().names.intern("exit_group"), process_}, trace::Exit{});
}

trace::Permit FakeRecorder::admit(trace::Attempt attempt, std::optional<trace::Claim> claim,
                                  Where where) {
  const trace::Origin by = origin({}, where);
  attempt.site = trace().sites[by.site].key;
  trace::Permit permit = injector_.decide(attempt);
  if (permit.delay && hold_) hold_();
  permit = injector_.apply(permit, attempt, claim, builder_, by);
  if (permit.kill) throw Killed();
  attempts_.push_back(std::move(attempt));
  return permit;
}

void FakeRecorder::log(std::string_view call, const trace::Action& action, Where where) {
  builder_.add(origin(call, where), action);
}

void FakeRecorder::add_inode(trace::FileType type) {
  const trace::Permissions root = trace().inodes[trace::Roots::kFirst].permissions;
  const std::uint32_t mode = type == trace::FileType::kDirectory ? 0755 : 0644;
  builder_.trace().inodes.add({.type = type, .permissions = {mode, root.user, root.group}});
}

trace::Blob FakeRecorder::store(std::span<const std::string_view> pieces, std::uint64_t size) {
  if (std::ranges::all_of(pieces, all_zeros)) {
    if (zeros_.size < size) zeros_ = trace().payloads->add(std::string(size, '\0'));
    return zeros_.part(0, size);
  }
  if (pieces.size() == 1) return trace().payloads->add(pieces.front().substr(0, size));
  std::string joined;
  for (const std::string_view piece : pieces) joined += piece;
  joined.resize(size);
  return trace().payloads->add(joined);
}

trace::Origin FakeRecorder::origin(std::string_view call, Where where) {
  const auto [known, added] = sites_.try_emplace({where.line(), where.column(), where.file_name()});
  if (added) {
    const std::string file = boost::filesystem::path(where.file_name()).filename().string();
    known->second = builder_.trace().sites.add(
        {hash_mix(hash_bytes(file, where.line()), where.column()),
         fmt::format("{} at {}:{}", bare_function(where.function_name()), file, where.line())});
  }
  return {builder_.trace().names.intern(call), process_, known->second};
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
