// Turns a workload into the trace that recording it would give.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "walcrash/litmus/operation.h"
#include "walcrash/trace/paths.h"

namespace walcrash::litmus {

class TraceBuilder {
 public:
  explicit TraceBuilder(const Listing& start);

  // Throws Error, and adds no event, if the call would fail on a real filesystem.
  void add(const Operation& op);

  std::shared_ptr<const trace::Trace> trace() const { return builder_.share(); }

  // For trace::find_path.
  trace::FileType type(trace::InodeId inode) const { return builder_.type(inode); }
  std::optional<trace::InodeId> lookup(trace::InodeId directory, std::string_view name) {
    return builder_.tree().lookup(builder_.entry(directory, name));
  }

 private:
  bool is_directory(trace::InodeId inode) const {
    return type(inode) == trace::FileType::kDirectory;
  }
  trace::PathEnd find(const std::string& path);
  trace::Entry entry(const std::string& path);
  trace::Entry free_entry(const std::string& path);
  trace::InodeId existing(const std::string& path);
  trace::InodeId file(const std::string& path);
  void require_removable(const std::string& path, bool directory);

  trace::InodeId create(const std::string& path, bool directory, std::uint32_t mode);
  void rename(const Operation& op);
  void write(const Operation& op);
  void allocate(const Operation& op);
  void sync(trace::SyncKind kind, trace::InodeId inode) {
    emit(trace::Sync{kind, inode, {}, builder_.now()});
  }
  void emit(const trace::Action& action) { builder_.add({}, action); }

  trace::Builder builder_{trace::Trace{}};
};

}  // namespace walcrash::litmus
