// The one way in which events get into a trace, whether the calls are stopped, logged or faked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "walcrash/trace/tree.h"

namespace walcrash::trace {

// Who made an event.
struct Origin {
  NameId call{};
  ProcessId process{};
  SiteId site{};
  std::uint32_t thread = 0;
  RequestId request{};
};

class Builder {
 public:
  explicit Builder(Trace start) : trace_(std::make_shared<Trace>(std::move(start))) {}

  Trace& trace() { return *trace_; }
  const Trace& trace() const { return *trace_; }
  // The trace itself, which goes on growing.
  std::shared_ptr<const Trace> share() const { return trace_; }
  // The directory after the events so far. It costs nothing until it is first asked for.
  const Tree& tree() const;
  FileType type(InodeId inode) const { return trace_->inodes[inode].type; }
  Entry entry(InodeId directory, std::string_view name) {
    return {directory, trace_->names.intern(name)};
  }
  EventId now() const { return trace_->events.next_id(); }

  // Throws Error past the limit, and once there is a tree, if the action cannot happen in it.
  // A request's sync that succeeds is added only when that is complete.
  void add(const Origin& origin, const Action& action);
  void complete(RequestId request);
  // The Sync that ends a write with these O_ and RWF_ flags, once that has been added.
  std::optional<Sync> sync_after(const Write& write, int open_flags, int write_flags = 0) const;

  // Bytes that reached standard output: each line that they end is a mark. They must come from one
  // call, since several lines at once may set a limit.
  void print(const Origin& origin, std::string_view bytes);
  // Inserts a last line that has no line end, in the place where its last byte came.
  void end_output();

 private:
  void append(const Origin& origin, const Action& action);
  Mark take_line();

  std::shared_ptr<Trace> trace_;
  mutable std::optional<Tree> tree_;
  // The requests that have made something, each with its origin and its syncs.
  std::map<RequestId, std::pair<Origin, std::vector<Sync>>> incomplete_;
  Origin printer_;
  std::string line_;
  std::size_t events_then_ = 0;  // how many there were after the last output
  std::uint64_t printed_ = 0;
  bool batched_ = false;
};

}  // namespace walcrash::trace
