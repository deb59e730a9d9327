#include "walcrash/trace/builder.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>
#include <utility>

#include "walcrash/base/error.h"
#include "walcrash/trace/limits.h"

namespace walcrash::trace {
namespace {

// Some programs colour their output for any terminal, and a checker would not find its words.
void remove_colours(std::string& line) {
  std::string plain;
  std::size_t done = 0;
  for (auto at = line.find("\x1b["); at != std::string::npos; at = line.find("\x1b[", at + 1)) {
    const std::size_t end = line.find_first_not_of("0123456789;", at + 2);
    if (end == std::string::npos || (line[end] != 'm' && line[end] != 'K')) continue;
    plain.append(line, done, at - done);
    done = end + 1;
  }
  if (done > 0) line = plain.append(line, done);
}

}  // namespace

const Tree& Builder::tree() const {
  if (!tree_) {
    tree_.emplace(*trace_);
    for (const Event& event : trace_->events) tree_->apply(event.action);
  }
  return *tree_;
}

void Builder::add(const Origin& origin, const Action& action) {
  if (origin.request == RequestId{} || std::holds_alternative<Mark>(action))
    return append(origin, action);
  std::vector<Sync>& syncs =
      incomplete_.try_emplace(origin.request, origin, std::vector<Sync>()).first->second.second;
  const auto* sync = std::get_if<Sync>(&action);
  sync != nullptr && sync->error == 0 ? syncs.push_back(*sync) : append(origin, action);
}

void Builder::complete(RequestId request) {
  const auto made = incomplete_.extract(request);
  if (!made) return;
  const auto& [origin, syncs] = made.mapped();
  for (const Sync& sync : syncs) append(origin, sync);
  append(origin, Injected{trace_->names.intern(fmt::format("request {}", index_of(request))),
                          Injected::Kind::kCompleted});
}

void Builder::append(const Origin& origin, const Action& action) {
  if (tree_) tree_->apply(action);
  trace_->add_event(
      {action, origin.call, origin.process, origin.site, origin.thread, origin.request});
}

std::optional<Sync> Builder::sync_after(const Write& write, int open_flags, int write_flags) const {
  const bool full = (open_flags & O_SYNC) == O_SYNC || (write_flags & RWF_SYNC) != 0;
  if (!full && (open_flags & O_DSYNC) == 0 && (write_flags & RWF_DSYNC) == 0) return std::nullopt;
  const Range range{write.offset, write.offset + write.data.size};
  return Sync{full ? SyncKind::kSyncWrite : SyncKind::kDsyncWrite, write.inode, range, now()};
}

void Builder::print(const Origin& origin, std::string_view bytes) {
  printed_ += bytes.size();
  if (printed_ > kMaxMarkBytes) {
    fail("the workload's output passes the limit of {} bytes. Send what is no promise elsewhere",
         kMaxMarkBytes);
  }
  printer_ = origin;
  // Several lines at once, after work in silence, is what a full buffer or an exit gives.
  const auto lines = std::ranges::count(bytes, '\n') + (bytes.ends_with('\n') ? 0 : 1);
  if (lines > 1 && trace_->events.size() > events_then_ && !std::exchange(batched_, true)) {
    trace_->recording.limits.push_back(fmt::format(
        "{} lines of output came at once after call {}, so their promises may have been made "
        "earlier. Print each line when it holds, and not through a pipe or a buffer.",
        lines, trace_->events.size()));
  }
  for (std::size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    line_ += bytes.substr(0, end);
    add(origin, take_line());
    bytes.remove_prefix(end + 1);
  }
  line_ += bytes;
  events_then_ = trace_->events.size();
}

void Builder::end_output() {
  if (line_.empty()) return;
  auto& events = trace_->events;
  for (Event& event : events) {
    auto* sync = std::get_if<Sync>(&event.action);
    if (sync != nullptr && index_of(sync->began) >= events_then_) {
      sync->began = id_at<EventId>(index_of(sync->began) + 1);
    }
  }
  add(printer_, take_line());
  std::rotate(events.begin() + static_cast<std::ptrdiff_t>(events_then_), events.end() - 1,
              events.end());
}

Mark Builder::take_line() {
  remove_colours(line_);
  if (line_.ends_with('\r')) line_.pop_back();
  const Mark mark{trace_->payloads->add(line_)};
  line_.clear();
  return mark;
}

}  // namespace walcrash::trace
