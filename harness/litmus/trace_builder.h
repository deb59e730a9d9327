// Turns a workload into the trace that recording it would give.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "walcrash/litmus/op.h"
#include "walcrash/trace/tree.h"

namespace walcrash::litmus {

class TraceBuilder {
 public:
  explicit TraceBuilder(const Snapshot& start);

  // Throws Error, and adds no event, if the call would fail on a real filesystem.
  void add(const Op& op);

  std::shared_ptr<const trace::Trace> trace() const { return trace_; }

 private:
  trace::InodeId add_inode(bool directory, std::uint32_t mode);
  bool is_directory(trace::InodeId inode) const;
  trace::Entry entry(const std::string& path);
  trace::Entry free_entry(const std::string& path);
  trace::InodeId existing(const std::string& path);
  trace::InodeId file(const std::string& path);
  void require_removable(const std::string& path, bool directory);

  void rename(const Op& op);
  void write(const Op& op);
  void allocate(const Op& op);
  void sync(trace::SyncKind kind, trace::InodeId inode, trace::Range range = {});
  void emit(const trace::Action& action);

  std::shared_ptr<trace::Trace> trace_ = std::make_shared<trace::Trace>();
  std::optional<trace::Tree> tree_;  // made once the starting inodes are complete
};

}  // namespace walcrash::litmus
