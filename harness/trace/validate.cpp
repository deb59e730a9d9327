#include "walcrash/trace/validate.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/trace/attributes.h"
#include "walcrash/trace/limits.h"
#include "walcrash/trace/paths.h"
#include "walcrash/trace/tree.h"

namespace walcrash::trace {
namespace {

constexpr int kMaxKernelErrno = 4095;

void require(bool holds, std::string_view otherwise) {
  if (!holds) fail("{}", otherwise);
}

void check_name(const std::string& name) {
  if (name.size() > kMaxNameLength) fail("a name passes the limit of {} bytes", kMaxNameLength);
  if (name.empty() || name == "." || name == ".." ||
      name.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    fail("'{}' is not a file's name", name.substr(0, name.find('\0')));
  }
}

// Their paths say where a crash state puts them.
void check_directories(const Trace& trace) {
  const Recording& recording = trace.recording;
  const std::size_t count = recording.others.size() + 1;
  require(count <= kMaxDirectories && trace.roots.size() == count, "a bad list of directories");
  for (const InodeId root : trace.roots.holders) {
    require(index_of(root) < count && trace.inodes.has(root) &&
                trace.inodes[root].type == FileType::kDirectory,
            "the root is not a directory");
  }
  for (const StandIn& stand_in : recording.stand_ins) {
    for (const StandIn::Link& link : stand_in.links) check_name(link.name);
  }
  if (count == 1) return;
  const std::vector<std::string> paths = recording.directories();
  for (const std::string& path : paths) {
    const auto holds_it = [&](const std::string& top) { return path_starts_with(path, top); };
    require(path.find('\0') == std::string::npos && path == lexical_path("/", path) &&
                std::ranges::count_if(paths, holds_it) == 1,
            "a directory's path is not plain, or lies in another's");
  }
}

// Checks values on their own.
struct Bounds {
  const Trace& trace;
  std::uint64_t payload_size;

  void check(InodeId inode) const { require(trace.inodes.has(inode), "no such inode"); }
  void check(NameId name) const { require(index_of(name) < trace.names.size(), "no such name"); }

  void check(Blob blob) const {
    require(blob.size <= payload_size && blob.offset <= payload_size - blob.size,
            "its data lies outside the recorded data");
  }

  void check(Permissions permissions) const {
    require(permissions.mode <= 07777, "a bad mode");
    check(permissions.attributes);
    attributes_of(trace.names, permissions.attributes);
  }

  static void check(Range range) {
    require(range.begin <= range.end && range.end <= Range::kNoEnd, "a bad range");
  }

  static void check_size(std::uint64_t offset, std::uint64_t size = 0) {
    if (offset > kMaxFileSize || size > kMaxFileSize - offset) {
      fail("a file passes the limit of {} bytes", kMaxFileSize);
    }
  }

  void check(Entry entry) const {
    check(entry.directory);
    check(entry.name);
    check_name(trace.names[entry.name]);
  }

  void check_start(InodeId id) const {
    const Inode& inode = trace.inodes[id];
    require(inode.type <= FileType::kSocket, "an unknown type");
    check(inode.permissions);
    check_size(inode.size);
    require(inode.type == FileType::kFile || (inode.size == 0 && inode.extents.empty()),
            "only a file has data");
    require(inode.type == FileType::kDirectory || inode.entries.empty(),
            "only a directory has entries");
    require((inode.type == FileType::kSymlink) != inode.target.empty() &&
                inode.target.size() <= kMaxTargetLength &&
                inode.target.find('\0') == std::string::npos,
            "a bad target for a link");
    require(inode.leads_to.empty() || inode.type == FileType::kSymlink, "only a link leads on");
    std::uint64_t end = 0;
    for (const auto& [offset, data] : inode.extents) {
      check(data);
      check_size(offset, data.size);
      require(offset >= end && data.size > 0, "its extents overlap or are empty");
      end = offset + data.size;
    }
    require(end <= inode.size, "it has data past its end");
    for (const auto& [name, child] : inode.entries) {
      check(Entry{id, name});
      check(child);
    }
  }
};

// Checks each event against the tree that it meets.
class History {
 public:
  explicit History(Bounds bounds)
      : bounds_(bounds), tree_(bounds.trace), heights_(bounds.trace.inodes.size()) {
    for (std::size_t i = 0; i < heights_.size(); ++i) check_ancestors(id_at<InodeId>(i));
  }

  void step(EventId id) {
    const Event& event = bounds_.trace.events[id];
    bounds_.check(event.call);
    require(bounds_.trace.processes.has(event.process), "no such process");
    require(bounds_.trace.sites.has(event.site), "no such site");
    require(bounds_.trace.requests.has(event.request), "no such request");
    for (const RequestId earlier : bounds_.trace.requests[event.request].after) {
      require(earlier != RequestId{} && earlier < event.request,
              "its request waits for a later one");
    }
    now_ = id;
    placed_.clear();
    std::visit([&](const auto& action) { check(action); }, event.action);
    tree_.apply(event.action);
    for (const InodeId inode : placed_) check_ancestors(inode);
  }

 private:
  bool is_directory(InodeId inode) const {
    return bounds_.trace.inodes[inode].type == FileType::kDirectory;
  }

  // Heights never shrink, so that a walk can stop at the first ancestor that is high enough. In a
  // loop none is.
  void check_ancestors(InodeId directory) {
    if (!is_directory(directory)) return;
    for (InodeId child = directory; !tree_.node(child).names.empty();) {
      const InodeId parent = tree_.node(child).names.front().directory;
      require(parent != directory, "a directory is inside itself");
      if (heights_[parent] > heights_[child]) return;
      heights_[parent] = heights_[child] + 1;
      if (heights_[parent] > kMaxDepth) fail("directories nest deeper than {}", kMaxDepth);
      child = parent;
    }
  }

  void check(const Create& create) {
    bounds_.check(create.entry);
    require(!tree_.node(create.inode).last_name, "it creates an inode that has had a name");
    placed_.push_back(create.inode);
  }

  void check(const Link& link) const {
    bounds_.check(link.entry);
    bounds_.check(link.inode);
    require(!is_directory(link.inode), "it links a directory");
  }

  void check(const Unlink& unlink) const { bounds_.check(unlink.entry); }

  void check(const Rename& rename) {
    bounds_.check(rename.from);
    bounds_.check(rename.to);
    const std::optional<InodeId> moved = tree_.lookup(rename.from);
    const std::optional<InodeId> replaced = tree_.lookup(rename.to);
    if (!moved) fail("{} does not exist", tree_.path(rename.from));
    require(moved != replaced, "it renames an inode to itself");
    require(!replaced || rename.exchange || is_directory(*moved) == is_directory(*replaced),
            "it renames between a file and a directory");
    placed_.push_back(*moved);
    if (replaced && rename.exchange) placed_.push_back(*replaced);
  }

  void check(const Write& write) const {
    bounds_.check(write.data);
    Bounds::check_size(write.offset, write.data.size);
  }

  static void check(const Truncate& truncate) { Bounds::check_size(truncate.size); }

  static void check(const Allocate& allocate) {
    Bounds::check(allocate.range);
    require(!allocate.range.empty(), "an empty range");
    if (allocate.grows || !allocate.zeroes) Bounds::check_size(allocate.range.end);
  }

  void check(const SetPermissions& set) const { bounds_.check(set.permissions); }

  void check(const Sync& sync) const {
    require(sync.kind <= SyncKind::kDirsyncFlag, "an unknown kind of sync");
    Bounds::check(sync.range);
    require(sync.began <= now_, "it begins after it returns");
    require(sync.error >= 0 && sync.error <= kMaxKernelErrno, "a bad errno");
  }

  void check(const Mark& mark) {
    bounds_.check(mark.text);
    mark_bytes_ += mark.text.size;
    if (mark_bytes_ > kMaxMarkBytes) fail("the marks pass the limit of {} bytes", kMaxMarkBytes);
  }

  static void check(const Exit& /*exit*/) {}
  void check(const Injected& fault) const {
    bounds_.check(fault.text);
    if (fault.kind > Injected::Kind::kCompleted) fail("an injected event is of no known kind");
  }

  Bounds bounds_;
  Tree tree_;
  Table<InodeId, std::uint32_t> heights_;  // at least the depth of the directories below each
  std::vector<InodeId> placed_;            // what the current event gives a place
  EventId now_{};
  std::uint64_t mark_bytes_ = 0;
};

}  // namespace

void validate(const Trace& trace, std::uint64_t payload_size) {
  const Bounds bounds{trace, payload_size};
  check_directories(trace);
  require(!trace.processes.empty() && !trace.sites.empty(), "a table is empty");
  for (std::size_t i = 0; i < trace.inodes.size(); ++i) {
    try {
      bounds.check_start(id_at<InodeId>(i));
    } catch (const Error& error) {
      fail("inode {}: {}", i, error.what());
    }
  }
  for (std::size_t i = 0; i < trace.processes.size(); ++i) {
    require(index_of(trace.processes.at(i).parent) < std::max<std::size_t>(i, 1),
            "a process comes before its parent");
  }
  History history(bounds);
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    try {
      history.step(id_at<EventId>(i));
    } catch (const Error& error) {
      fail("call {}: {}", i + 1, error.what());
    }
  }
}

void require_within_limits(const Trace& trace) {
  const auto is_huge = [](const Event& event) {
    const auto* write = std::get_if<Write>(&event.action);
    const auto* cut = std::get_if<Truncate>(&event.action);
    const auto* allocate = std::get_if<Allocate>(&event.action);
    return (write != nullptr && write->offset + write->data.size > kMaxFileSize) ||
           (cut != nullptr && cut->size > kMaxFileSize) ||
           (allocate != nullptr && allocate->range.end > kMaxFileSize);
  };
  // Few traces come near a limit, and only those are replayed.
  if (std::ranges::count(trace.inodes, FileType::kDirectory, &Inode::type) <= kMaxDepth &&
      std::ranges::none_of(trace.events, is_huge)) {
    return;
  }
  try {
    validate(trace);
  } catch (const Error& error) {
    fail("the workload passes a limit of traces: {}", error.what());
  }
}

}  // namespace walcrash::trace
