#include "walcrash/trace/cleaned_pages.h"

#include <algorithm>

#include "walcrash/trace/tree.h"

namespace walcrash::trace {
namespace {

constexpr std::uint64_t kPageSize = 4096;

using PageId = std::pair<InodeId, std::uint64_t>;

// The pages of `file` that begin in the range.
auto pages_in(auto& pages, InodeId file, Range range) {
  return std::ranges::subrange(pages.lower_bound({file, range.begin}),
                               pages.lower_bound({file, std::max(range.begin, range.end)}));
}

Range around(Range range) {
  return {range.begin / kPageSize * kPageSize, range.end};
}

void forget(auto& pages, InodeId file, Range range) {
  const auto gone = pages_in(pages, file, range);
  pages.erase(gone.begin(), gone.end());
}

// The first and the last write since a page was last written back.
struct Dirt {
  EventId first{};
  EventId last{};
};

void write_back(const Trace& trace, const Sync& sync, std::map<PageId, Dirt>& dirty) {
  const auto pages = sync.kind == SyncKind::kSyncfs
                         ? std::ranges::subrange(dirty.begin(), dirty.end())
                         : pages_in(dirty, sync.inode, around(sync.range));
  for (auto page = pages.begin(); page != pages.end();) {
    auto& [id, dirt] = *page;
    const bool is_covered = trace.roots.holding(id.first) == trace.roots.holding(sync.inode);
    if (is_covered) dirt.first = std::max(dirt.first, sync.began);
    page = is_covered && dirt.last < sync.began ? dirty.erase(page) : std::next(page);
  }
}

std::map<PageId, Dirt> dirty_pages(const Trace& trace) {
  std::map<PageId, Dirt> dirty;
  for (std::size_t i = 0; i < trace.events.size(); ++i) {
    const auto event = id_at<EventId>(i);
    const Action& action = trace.events[event].action;
    if (const auto* write = std::get_if<Write>(&action)) {
      const Range range = around({write->offset, write->offset + write->data.size});
      for (std::uint64_t at = range.begin; at < range.end; at += kPageSize) {
        dirty.try_emplace({write->inode, at}, Dirt{event}).first->second.last = event;
      }
    } else if (const auto* truncate = std::get_if<Truncate>(&action)) {
      forget(dirty, truncate->inode, {.begin = truncate->size});
    } else if (const auto* sync = std::get_if<Sync>(&action); sync != nullptr && sync->error == 0) {
      write_back(trace, *sync, dirty);
    }
  }
  return dirty;
}

}  // namespace

std::vector<CleanedPages::Page> CleanedPages::give_up(const Sync& sync) {
  follow_writes();
  std::multimap<EventId, PageId> by_first_write;
  for (const auto& [page, dirt] : dirty_pages(*trace_)) {
    const bool in_range = !sync.range.within({page.second, page.second + kPageSize}).empty();
    if (trace_->roots.is_synced_by(page.first, sync) || (page.first == sync.inode && in_range)) {
      by_first_write.emplace(dirt.first, page);
    }
  }
  std::vector<Page> given_up;
  Tree tree(*trace_);
  auto next = by_first_write.begin();
  for (std::size_t i = 0; i < trace_->events.size(); ++i) {
    for (; next != by_first_write.end() && index_of(next->first) == i; ++next) {
      Page& page = given_up.emplace_back(
          Page{next->second.first, next->second.second, std::string(kPageSize, '\0')});
      tree.read(page.file, page.offset, page.on_disk);
    }
    tree.apply(trace_->events[id_at<EventId>(i)].action);
  }
  for (Page& page : given_up) {
    page.on_disk.resize(std::min(kPageSize, Range{page.offset, tree.node(page.file).size}.size()));
    pages_[{page.file, page.offset}] = page.on_disk.size();
    used_ |= mapped_.contains(page.file);
  }
  return given_up;
}

void CleanedPages::read(InodeId file, Range range) {
  follow_writes();
  used_ |= !range.empty() && !pages_in(pages_, file, around(range)).empty();
}

void CleanedPages::map(InodeId file) {
  mapped_.insert(file);
  read(file, {});
}

bool CleanedPages::were_used() {
  follow_writes();
  return used_;
}

void CleanedPages::follow_writes() {
  for (; followed_ < trace_->events.size() && !pages_.empty(); ++followed_) {
    const Action& action = trace_->events[id_at<EventId>(followed_)].action;
    if (const auto* write = std::get_if<Write>(&action)) {
      const Range range{write->offset, write->offset + write->data.size};
      for (const auto& [page, size] : pages_in(pages_, write->inode, around(range))) {
        used_ |= range.begin > page.second || range.end < page.second + size;
      }
      forget(pages_, write->inode, around(range));
    } else if (const auto* truncate = std::get_if<Truncate>(&action)) {
      forget(pages_, truncate->inode, {.begin = truncate->size});
    }
  }
  followed_ = trace_->events.size();
}

}  // namespace walcrash::trace
