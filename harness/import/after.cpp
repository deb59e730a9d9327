#include "walcrash/import/after.h"

#include <algorithm>
#include <map>
#include <set>

#include "walcrash/base/error.h"
#include "walcrash/base/overloaded.h"
#include "walcrash/base/stop.h"
#include "walcrash/trace/attributes.h"
#include "walcrash/trace/paths.h"

namespace walcrash::import {
namespace {

using trace::InodeId;

// What the events do to each inode.
struct Changes {
  explicit Changes(const trace::Trace& trace) {
    for (std::size_t i = 0; i < trace.events.size(); ++i) {
      const Overloaded note{
          [&](const trace::Create& made) { last[made.entry.directory] = last[made.inode] = i; },
          [&](const trace::Link& link) { last[link.entry.directory] = i; },
          [&](const trace::Unlink& unlink) { last[unlink.entry.directory] = i; },
          [&](const trace::Rename& move) {
            last[move.from.directory] = last[move.to.directory] = i;
          },
          [&](const trace::Write& write) { last[write.inode] = i; },
          [&](const trace::Truncate& cut) { last[cut.inode] = i; },
          [&](const trace::Allocate& allocate) { last[allocate.inode] = i; },
          [&](const trace::SetPermissions& set) { permitted.insert(set.inode); },
          [](const auto&) {},
      };
      std::visit(note, trace.events.at(i).action);
    }
  }

  std::map<InodeId, std::size_t> last;  // the last event that changes its data or entries
  std::set<InodeId> permitted;          // its mode, owner or attributes are set
};

// Where two files of one size first differ. Holes that both have are not read.
std::optional<std::uint64_t> first_difference(const trace::Tree& one, InodeId a,
                                              const trace::Tree& other, InodeId b) {
  constexpr std::uint64_t kPiece = std::uint64_t{1} << 20U;
  for (const trace::Tree::Node* node : {&one.node(a), &other.node(b)}) {
    for (const auto& [offset, data] : node->extents) {
      for (std::uint64_t at = offset; at < offset + data.size; at += kPiece) {
        throw_if_interrupted();
        std::string ours(std::min(kPiece, offset + data.size - at), '\0');
        std::string theirs = ours;
        one.read(a, at, ours);
        other.read(b, at, theirs);
        if (ours != theirs)
          return at +
                 static_cast<std::uint64_t>(std::ranges::mismatch(ours, theirs).in1 - ours.begin());
      }
    }
  }
  return std::nullopt;
}

class Comparison {
 public:
  Comparison(trace::Builder& imported, const Changes& changes, const trace::Trace& after)
      : trace_(imported.trace()),
        start_(trace_),
        end_(imported.tree()),
        changes_(changes),
        after_(after),
        real_(after) {}

  // Returns, for each inode that is left at the end, the one that it is in `after`.
  std::map<InodeId, InodeId> run() {
    for (const InodeId root : trace_.roots) waiting_.emplace_back(root, root);
    while (!waiting_.empty()) {
      const auto [ours, theirs] = waiting_.back();
      waiting_.pop_back();
      const auto [match, added] = matches_.emplace(ours, theirs);
      if (match->second != theirs || (added && !matched_.insert(theirs).second)) {
        mismatch(end_.path(ours), "has other hard links");
      }
      if (added) compare(ours, theirs);
    }
    return matches_;
  }

 private:
  [[noreturn]] static void mismatch(const std::string& path, std::string_view how) {
    fail(
        "replaying the log does not give the directory after the run: {} {}. The log may lack "
        "calls, as with strace -e, or changes that went through a symlink outside; or one of "
        "--before and --after is of another moment. Copy them with cp -a",
        path, how);
  }

  void compare(InodeId ours, InodeId theirs) {
    const trace::Inode& real = after_.inodes[theirs];
    const std::string path = end_.path(ours);
    if (real.type != trace_.inodes[ours].type || real.target != trace_.inodes[ours].target) {
      mismatch(path, "is another kind of file");
    }
    if (real.size != end_.node(ours).size) {
      mismatch(path, fmt::format("has {} bytes, not {}", real.size, end_.node(ours).size));
    }
    if (const auto at = first_difference(end_, ours, real_, theirs))
      mismatch(path, fmt::format("differs at byte {}", *at));
    compare_permissions(ours, real.permissions);
    compare_entries(ours, theirs);
    if (looks_copied_too_late(ours, theirs) && !std::exchange(doubted_, true)) {
      trace_.recording.limits.push_back(
          fmt::format("--before seems to be a copy from after the run: there {} has its final "
                      "bytes, and is no older.",
                      path));
    }
  }

  // A copy may have another owner.
  void compare_permissions(InodeId ours, trace::Permissions real) {
    real.attributes = trace_.names.intern(after_.names[real.attributes]);
    const trace::Permissions& expected = end_.node(ours).permissions;
    if (!start_.node(ours).last_name && !trace_.roots.contains(ours) &&
        !changes_.permitted.contains(ours)) {
      trace_.inodes[ours].permissions = real;
    } else if (real.attributes != expected.attributes) {
      mismatch(end_.path(ours), "has other extended attributes");
    } else if (real.mode != expected.mode) {
      mismatch(end_.path(ours),
               fmt::format("has the mode {:04o}, not {:04o}", real.mode, expected.mode));
    }
  }

  void compare_entries(InodeId ours, InodeId theirs) {
    std::map<trace::NameId, InodeId> left = end_.node(ours).entries;
    for (const auto& [real_name, child] : after_.inodes[theirs].entries) {
      const trace::NameId name = trace_.names.intern(after_.names[real_name]);
      const auto known = left.extract(name);
      if (trace::ignores(trace_.recording, end_.path({ours, name}))) continue;
      if (!known) mismatch(end_.path({ours, name}), "was made by no call in the log");
      waiting_.emplace_back(known.mapped(), child);
    }
    for (const auto& [name, child] : left) {
      if (!trace::ignores(trace_.recording, end_.path({ours, name})))
        mismatch(end_.path({ours, name}), "is missing");
    }
  }

  // The log's writes would then seem to change nothing, and every crash state would look sound.
  bool looks_copied_too_late(InodeId ours, InodeId theirs) const {
    const trace::Inode& start = trace_.inodes[ours];
    const trace::Inode& real = after_.inodes[theirs];
    return start.type == trace::FileType::kFile && changes_.last.contains(ours) &&
           start.modified != 0 && start.modified >= real.modified && start.size == real.size &&
           !first_difference(start_, ours, real_, theirs);
  }

  trace::Trace& trace_;
  trace::Tree start_;
  const trace::Tree& end_;
  const Changes& changes_;
  const trace::Trace& after_;
  trace::Tree real_;
  std::vector<std::pair<InodeId, InodeId>> waiting_;
  std::map<InodeId, InodeId> matches_;
  std::set<InodeId> matched_;
  bool doubted_ = false;
};

}  // namespace

void hold_against_after(trace::Builder& imported, const std::optional<trace::Trace>& after) {
  trace::Trace& trace = imported.trace();
  const Changes changes(trace);
  std::map<InodeId, InodeId> matches;
  if (after) {
    matches = Comparison(imported, changes, *after).run();
  } else {
    trace.recording.limits.emplace_back(
        "The imported log was not held against the directory after the run, so it may lack "
        "changes. Give a copy of that as --after.");
  }
  std::int64_t time = std::ranges::max(trace.inodes, {}, &trace::Inode::modified).modified;
  for (const auto& [ours, theirs] : matches)
    trace.inodes[ours].modified = after.value().inodes[theirs].modified;
  // A changed file that is gone by the end is a little newer than the one changed before it.
  std::multimap<std::size_t, InodeId> order;
  for (const auto& [inode, event] : changes.last) order.emplace(event, inode);
  for (const auto& [event, inode] : order) {
    if (!matches.contains(inode)) trace.inodes[inode].modified = time + 1;
    time = std::max(time, trace.inodes[inode].modified);
  }
}

}  // namespace walcrash::import
