// The directory as the log's calls leave it, and the trace that they become.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/import/logged_call.h"
#include "walcrash/import/task.h"
#include "walcrash/trace/builder.h"

namespace walcrash::import {

// What two calls at one time can disagree about.
struct Touch {
  enum class Kind : std::uint8_t { kEntry, kBytes, kPosition, kPermissions };

  Kind kind = Kind::kEntry;
  std::uint64_t object = 0;  // an inode, or an open file's number
  trace::Range range;        // for an entry, its NameId
  bool writes = false;
};

class Directory : public trace::Builder {
 public:
  using Builder::Builder;

  std::uint64_t size(trace::InodeId file) const { return tree().node(file).size; }

  // All that follows is done by this call.
  void enter(const LoggedCall& call, const Task& task);
  const trace::Origin& origin() const { return origin_; }

  std::optional<trace::InodeId> lookup(trace::Entry entry);
  std::string read(trace::InodeId file, std::uint64_t offset, std::size_t size) const;
  // Throws Error if the action cannot happen here.
  void emit(const trace::Action& action);
  [[noreturn]] void refuse_missing(trace::Entry entry) const;

  // Throws Error if a call that ran at the same time touched the same, and one of them wrote it:
  // the log does not show which came first.
  void touch(const Touch& touch);

 private:
  void touch(trace::Entry entry, bool writes);
  void touch_targets(const trace::Action& action);

  const LoggedCall* call_ = nullptr;
  trace::Origin origin_;
  std::vector<std::pair<const LoggedCall*, Touch>> touches_;  // by the call's last line
};

}  // namespace walcrash::import
