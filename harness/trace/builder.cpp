#include "walcrash/trace/builder.h"

#include <fcntl.h>
#include <sys/uio.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/trace/limits.h"

namespace walcrash::trace {

const Tree& Builder::tree() const {
  if (!tree_) {
    tree_.emplace(*trace_);
    for (const Event& event : trace_->events) tree_->apply(event.action);
  }
  return *tree_;
}

void Builder::add(const Origin& origin, const Action& action) {
  if (tree_) tree_->apply(action);
  trace_->add_event({action, origin.call, origin.process, origin.site, origin.thread});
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
  suspect_buffering(static_cast<std::size_t>(std::ranges::count(bytes, '\n')));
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
  if (line_.ends_with('\r')) line_.pop_back();
  const Mark mark{trace_->payloads->add(line_)};
  line_.clear();
  return mark;
}

// Several lines at once, after several changes in silence, is what a full buffer or an exit gives.
void Builder::suspect_buffering(std::size_t lines) {
  if (warned_ || lines < 2 || trace_->events.size() < events_then_ + 2) return;
  warned_ = true;
  trace_->recording.warnings.push_back(fmt::format(
      "The workload's output seems to be buffered: {} lines came at once, after call {}, so its "
      "promises may look later than they were. Flush after each line, or run it under stdbuf -oL.",
      lines, trace_->events.size()));
}

}  // namespace walcrash::trace
