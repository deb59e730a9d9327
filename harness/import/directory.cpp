#include "walcrash/import/directory.h"

#include <ranges>

#include "walcrash/base/error.h"
#include "walcrash/base/overloaded.h"

namespace walcrash::import {

using trace::Entry;
using trace::InodeId;
using trace::Range;

constexpr std::string_view kWrongStart =
    "is --before the directory as it was when the program started?";

void Directory::enter(const LoggedCall& call, const Task& task) {
  call_ = &call;
  origin_ = {trace().names.intern(call.form->name),
             task.process,
             {},
             call.pid == task.group ? 0 : call.pid};
}

std::optional<InodeId> Directory::lookup(Entry entry) {
  touch(entry, false);
  return tree().lookup(entry);
}

std::string Directory::read(InodeId file, std::uint64_t offset, std::size_t size) const {
  std::string bytes(size, '\0');
  tree().read(file, offset, bytes);
  return bytes;
}

void Directory::emit(const trace::Action& action) {
  touch_targets(action);
  try {
    tree();  // so that the action is held against it
    add(origin_, action);
  } catch (const Error& error) {
    fail("{}; {}", error.what(), kWrongStart);
  }
}

void Directory::refuse_missing(Entry entry) const {
  fail("{} does not exist; {}", tree().path(entry), kWrongStart);
}

void Directory::touch(const Touch& touch) {
  for (const auto& [call, other] : touches_ | std::views::reverse) {
    if (call->last_line < call_->first_line) break;
    if (call != call_ && other.kind == touch.kind && other.object == touch.object &&
        (other.writes || touch.writes) && !other.range.within(touch.range).empty()) {
      fail(
          "it ran at the same time as the {} of line {}, on the same file, and the log does not "
          "show which came first; use `walcrash record`",
          call->form->name, call->first_line);
    }
  }
  touches_.emplace_back(call_, touch);
}

void Directory::touch(Entry entry, bool writes) {
  const std::uint64_t name = index_of(entry.name);
  touch({Touch::Kind::kEntry, index_of(entry.directory), {name, name + 1}, writes});
}

// A new name is no write: whoever finds it must have come second.
void Directory::touch_targets(const trace::Action& action) {
  const auto bytes = [&](InodeId file, Range range) {
    touch({Touch::Kind::kBytes, index_of(file), range, true});
  };
  std::visit(Overloaded{
                 [&](const trace::Unlink& unlink) { touch(unlink.entry, true); },
                 [&](const trace::Rename& rename) {
                   touch(rename.from, true);
                   touch(rename.to, true);
                 },
                 [&](const trace::Write& write) {
                   bytes(write.inode, {write.offset, write.offset + write.data.size});
                 },
                 [&](const trace::Truncate& cut) { bytes(cut.inode, {.begin = cut.size}); },
                 [&](const trace::Allocate& allocate) {
                   if (allocate.zeroes) bytes(allocate.inode, allocate.range);
                   if (allocate.grows) {
                     touch({Touch::Kind::kBytes, index_of(allocate.inode),
                            Range{size(allocate.inode), allocate.range.end}, false});
                   }
                 },
                 [&](const trace::SetPermissions& set) {
                   touch({Touch::Kind::kPermissions, index_of(set.inode), {}, true});
                 },
                 [](const auto&) {},
             },
             action);
}

}  // namespace walcrash::import
