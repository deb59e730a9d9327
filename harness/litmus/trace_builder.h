// Turns a workload into the trace that recording it would give.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/litmus/operation.h"
#include "walcrash/trace/paths.h"

namespace walcrash::litmus {

class TraceBuilder {
 public:
  explicit TraceBuilder(const Listing& start);

  // Throws Error, and adds no event, if the call would fail on a real filesystem.
  void add(const Operation& op);

  // The same, but it returns false.
  bool try_add(const Operation& op);
  // All that exist now. A directory's ends with a slash.
  std::vector<std::string> paths() const;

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
  // One that can be opened.
  trace::InodeId file_or_directory(const std::string& path);
  trace::InodeId non_directory(const std::string& path);
  trace::InodeId file(const std::string& path);
  void require_removable(const std::string& path, bool directory);

  trace::InodeId create(const std::string& path, trace::FileType kind);
  trace::InodeId new_inode(trace::FileType kind);
  void rename(const Operation& op);
  void write(trace::InodeId inode, const Operation& op);
  void store(const Operation& op);
  void copy(const Operation& op);
  void tmpfile(const Operation& op);
  void set_permissions(trace::InodeId inode, std::optional<std::uint32_t> mode);
  void msync(const Operation& op);
  void allocate(const Operation& op);
  void sync(trace::SyncKind kind, trace::InodeId inode) {
    emit(trace::Sync{kind, inode, {}, builder_.now()});
  }
  void emit(const trace::Action& action) { builder_.add({}, action); }

  trace::Builder builder_{trace::Trace{}};
};

}  // namespace walcrash::litmus
