#include "oracle/brute_force.h"

#include <algorithm>
#include <bit>

#include "oracle/rules.h"

namespace walcrash::oracle {
namespace {

// A set of changes, by position.
using Subset = std::uint64_t;
constexpr std::size_t kMostChanges = 63;

constexpr Subset only(std::size_t change) {
  return Subset{1} << change;
}

class Enumerator {
 public:
  Enumerator(const trace::Trace& trace, const model::Model& model, const Changes& changes,
             Subset spoiled)
      : trace_(trace),
        changes_(changes.all),
        reuses_(changes.reuses),
        rules_{trace, model, changes_},
        spoiled_(spoiled) {}

  // What it was given, and what else it found failed syncs to give up.
  Subset spoiled() const { return spoiled_; }

  Enumeration run(std::size_t most_free) {
    for (std::size_t event = 0;; ++event) {
      events_ = event;
      const Subset free = (only(needs_.size()) - 1) & ~forced_;
      if (std::popcount(free) + open_reuses(forced_).size() > most_free) break;
      enumerate(free);
      if (event == trace_.events.size() || !issue(event)) break;
      const bool forced_more = settle(event);
      const bool promised = promise(trace_.events.at(event).action);
      result_.moments.back().is_crash_point = forced_more || promised;
    }
    result_.moments.back().is_crash_point = true;
    return std::move(result_);
  }

 private:
  // False if there are too many changes.
  bool issue(std::size_t event) {
    while (needs_.size() < changes_.size() && changes_[needs_.size()].event == event) {
      const std::size_t change = needs_.size();
      if (change == kMostChanges) return false;
      needs_.push_back(0);
      for (std::size_t earlier = 0; earlier < change; ++earlier) {
        if (rules_.joins(change, earlier) && (spoiled_ & (only(earlier) | only(change))) == 0) {
          needs_[change] |= only(earlier);
          needs_[earlier] |= only(change);
        }
        if (rules_.orders(change, earlier, (spoiled_ & only(earlier)) != 0)) {
          needs_[change] |= only(earlier);
        }
      }
    }
    return true;
  }

  Subset needed_by(Subset kept) const {
    Subset needed = 0;
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      if ((kept & only(i)) != 0) needed |= needs_[i];
    }
    return needed;
  }

  // Returns whether the event forced anything.
  bool settle(std::size_t event) {
    const Subset before = forced_;
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      if ((forced_ & only(i)) == 0 && rules_.spoils(event, i)) spoiled_ |= only(i);
      if ((spoiled_ & only(i)) == 0 && rules_.forces(event, i)) forced_ |= only(i);
    }
    while ((needed_by(forced_) & ~forced_) != 0) forced_ |= needed_by(forced_);
    return forced_ != before;
  }

  bool promise(const trace::Action& action) {
    const auto* mark = std::get_if<trace::Mark>(&action);
    const bool exit = std::holds_alternative<trace::Exit>(action);
    if (mark != nullptr) start_.marks.push_back(trace_.payloads->text(mark->text));
    start_.exited |= exit;
    return mark != nullptr || exit;
  }

  void enumerate(Subset free) {
    result_.moments.push_back({.promises = start_.marks.size() + (start_.exited ? 1 : 0)});
    for (Subset chosen = free;; chosen = (chosen - 1) & free) {
      const Subset kept = chosen | forced_;
      if ((needed_by(kept) & ~kept) == 0) add_crashes(kept);
      if (chosen == 0) return;
    }
  }

  std::vector<const Reuse*> open_reuses(Subset kept) const {
    std::vector<const Reuse*> open;
    for (const Reuse& reuse : reuses_) {
      if (reuse.event < events_ && (kept & only(reuse.freeing)) == 0) open.push_back(&reuse);
    }
    return open;
  }

  void add_crashes(Subset kept) {
    Crash crash{.kept = kept, .lost = (only(needs_.size()) - 1) & ~kept};
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      if ((kept & only(i)) == 0) crash.lost_calls.insert(changes_[i].event + 1);
    }
    const std::vector<const Reuse*> open = open_reuses(kept);
    for (Subset chosen = 0; chosen < only(open.size()); ++chosen) {
      std::vector<const Reuse*> reused;
      for (std::size_t i = 0; i < open.size(); ++i) {
        if ((chosen & only(i)) != 0) reused.push_back(open[i]);
      }
      crash.reused.clear();
      for (const Reuse* reuse : reused) crash.reused.push_back(reuse - reuses_.data());
      State state = build(kept, reused);
      crash.state = fingerprint(state);
      result_.states.try_emplace(crash.state, std::move(state));
      result_.moments.back().crashes.push_back(crash);
    }
  }

  static void put(Node& file, std::uint64_t offset, const std::string& bytes) {
    if (file.bytes.size() < offset) file.bytes.resize(offset);
    file.bytes.replace(offset, bytes.size(), bytes);
  }

  State build(Subset kept, std::span<const Reuse* const> reused) const {
    // A cell shows its latest kept change.
    std::map<Cell, const Change*> shown;
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      const Change& change = changes_[i];
      if ((kept & only(i)) != 0) shown[change.cell] = &change;
    }
    State state = start_;
    std::map<trace::InodeId, std::uint64_t> sizes;
    for (const auto& [inode, node] : state.nodes) sizes[inode] = node.bytes.size();
    for (const auto& [cell, change] : shown) {
      Node& node = state.nodes[cell.inode];
      if (cell.type == Cell::Type::kSector) {
        put(node, cell.place, change->bytes);
      } else if (cell.type == Cell::Type::kSize) {
        sizes[cell.inode] = change->size;
      } else if (cell.type == Cell::Type::kMode) {
        node.permissions = change->permissions;
      } else if (cell.type == Cell::Type::kEntry) {
        const std::string& name = trace_.names[id_at<trace::NameId>(cell.place)];
        node.entries.erase(name);
        if (change->child) node.entries[name] = *change->child;
      }
    }
    for (const Reuse* reuse : reused) put(state.nodes[reuse->file], reuse->block, reuse->bytes);
    for (const Cell& block : unmapped_blocks(kept)) {
      put(state.nodes[block.inode], block.place, std::string(kBlock, '\0'));
    }
    for (auto& [inode, node] : state.nodes) node.bytes.resize(sizes[inode]);
    return reachable_part(trace_, std::move(state));
  }

  std::vector<Cell> unmapped_blocks(Subset kept) const {
    std::map<Cell, bool> mapped;
    for (std::size_t i = 0; i < needs_.size(); ++i) {
      const Change& change = changes_[i];
      if (change.cell.type != Cell::Type::kAllocation) continue;
      // A block starts as the opposite of what its first change makes it.
      mapped.try_emplace(change.cell, !change.mapped);
      if ((kept & only(i)) != 0) mapped[change.cell] = change.mapped;
    }
    std::vector<Cell> blocks;
    for (const auto& [block, is_mapped] : mapped) {
      if (!is_mapped) blocks.push_back(block);
    }
    return blocks;
  }

  const trace::Trace& trace_;
  std::span<const Change> changes_;
  std::span<const Reuse> reuses_;
  Rules rules_;
  Subset spoiled_;
  std::size_t events_ = 0;
  State start_ = starting_state(trace_);  // with the promises so far
  std::vector<Subset> needs_;             // of each change issued so far
  Subset forced_ = 0;
  Enumeration result_;
};

}  // namespace

Enumeration brute_force(const trace::Trace& trace, const model::Model& model, std::uint32_t sector,
                        std::size_t most_free) {
  const Changes changes = changes_of(trace, model, sector);
  // A write-back can fail long before a sync reports it, so the rules spare such data from the
  // start.
  for (Subset spoiled = 0;;) {
    Enumerator enumerator(trace, model, changes, spoiled);
    Enumeration result = enumerator.run(most_free);
    if (enumerator.spoiled() == spoiled) return result;
    spoiled = enumerator.spoiled();
  }
}

}  // namespace walcrash::oracle
