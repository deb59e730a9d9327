#include "walcrash/litmus/crash_states.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "walcrash/base/text.h"
#include "walcrash/litmus/trace_builder.h"

namespace walcrash::litmus {
namespace {

using sim::InodeId;
using sim::View;

constexpr std::uint32_t kSector = 512;

bool is_directory(const View& view, InodeId inode) {
  return view.trace().inodes[inode].type == trace::FileType::kDirectory;
}

Node node_without_content(View& view, InodeId inode) {
  const trace::Permissions permissions = view.permissions(inode);
  return {view.trace().inodes[inode].type, permissions.mode,
          permissions.attributes != trace::NameId{}};
}

// The comparisons below read no further than the first mismatch, which is what keeps the search for
// one state among 2^n short.

bool is_node(View& view, InodeId inode, const Node& node) {
  const Node actual = node_without_content(view, inode);
  if (actual != Node{node.type, node.mode, node.has_attribute}) return false;
  if (node.type != trace::FileType::kFile) return true;
  if (view.size(inode) != node.content.size()) return false;
  std::array<char, kSector> sector{};
  for (std::size_t offset = 0; offset < node.content.size(); offset += kSector) {
    const std::span bytes(sector.data(), view.read(inode, offset, sector));
    mask_stale(bytes);
    if (node.content.compare(offset, kSector, bytes.data(), bytes.size()) != 0) return false;
  }
  return true;
}

// How many of the tree's nodes are below `directory`, or none if anything else is.
std::optional<std::size_t> count_matches(View& view, InodeId directory, const std::string& path,
                                         const Listing& tree) {
  std::size_t matches = 0;
  const trace::Names& names = view.trace().names;
  // A listing would read every entry at once.
  for (std::size_t i = 1; i < names.size(); ++i) {
    const std::string& name = names[id_at<trace::NameId>(i)];
    const std::optional<InodeId> inode = view.lookup(directory, name);
    const auto expected = tree.find(path_in(path, name));
    if (inode.has_value() != (expected != tree.end())) return std::nullopt;
    if (!inode) continue;
    if (!is_node(view, *inode, expected->second)) return std::nullopt;
    const auto below =
        expected->second.is_directory() ? count_matches(view, *inode, expected->first, tree) : 0;
    if (!below) return std::nullopt;
    matches += 1 + *below;
  }
  return matches;
}

bool meets(View& view, const Condition& condition) {
  std::optional<InodeId> inode = trace::Roots::kFirst;
  for (const std::string_view name : split(condition.path, '/')) {
    inode = inode && is_directory(view, *inode) ? view.lookup(*inode, name) : std::nullopt;
  }
  if (!inode) return !condition.exists;
  return condition.exists && (!condition.node || is_node(view, *inode, *condition.node));
}

void copy_directory(View& view, InodeId directory, const std::string& path, Listing& tree) {
  for (const sim::Child& child : view.list(directory)) {
    const std::string child_path = path_in(path, child.name);
    Node& node = tree[child_path];
    node = node_without_content(view, child.inode);
    if (node.is_directory()) copy_directory(view, child.inode, child_path, tree);
    if (node.type != trace::FileType::kFile) continue;
    node.content.resize(view.size(child.inode));
    view.read(child.inode, 0, node.content);
    mask_stale(node.content);
  }
}

Listing listing_of(View& view) {
  Listing tree;
  copy_directory(view, trace::Roots::kFirst, "", tree);
  return tree;
}

}  // namespace

CrashStates::CrashStates(const Program& workload, const model::Model& model) : model_(&model) {
  TraceBuilder builder(workload.start);
  trace_ = builder.trace();
  const auto& events = trace_->events;
  for (const Operation& op : workload.ops) {
    const std::size_t before = events.size();
    builder.add(op);
    // Issuing an effect only adds states, and only a sync's return takes any away. So all states of
    // an op in flight are among those just before its sync, or else at its end.
    const bool syncs =
        events.size() > before && std::holds_alternative<trace::Sync>(events.back().action);
    if (op.kind == Operation::Kind::kTmpfile && (op.flags & O_DSYNC) != 0)
      before_inner_sync_[events_at_.size()] = before;
    events_at_.push_back(events.size() - (syncs ? 1 : 0));
  }
  events_at_.push_back(events.size());
}

bool CrashStates::allows(const Listing& tree, std::size_t moment) const {
  return !for_each_state(moment, sim::kBlockSize, [&](View& view) {
    return count_matches(view, trace::Roots::kFirst, "", tree) != tree.size();
  });
}

std::optional<std::set<Listing>> CrashStates::allowed_trees(std::size_t limit) const {
  std::set<Listing> trees;
  std::size_t states = 0;
  const auto collect = [&](View& view) {
    trees.insert(listing_of(view));
    return ++states <= limit;
  };
  for (std::size_t moment = 0; moment < events_at_.size(); ++moment) {
    // Unless a sync returns in between, the next moment has all of this one's states.
    const std::size_t events = events_at_[moment];
    const bool covered = moment + 1 < events_at_.size() &&
                         (events == events_at_[moment + 1] ||
                          !std::holds_alternative<trace::Sync>(
                              trace_->events[id_at<trace::EventId>(events)].action));
    if (!covered && !for_each_state(moment, sim::kBlockSize, collect)) return std::nullopt;
  }
  return trees;
}

std::optional<CrashStates::Counterexample> CrashStates::refute(const Claim& claim) const {
  std::optional<Counterexample> found;
  const std::size_t last = events_at_.size() - 1;
  for (std::size_t moment = claim.always ? 0 : last; moment <= last && !found; ++moment) {
    for_each_state(moment, kSector, [&](View& view) {
      const auto is_met = [&](const Condition& condition) { return meets(view, condition); };
      const auto came = [&](const auto& outcome) { return std::ranges::all_of(outcome, is_met); };
      if (!std::ranges::any_of(claim.outcomes, came)) found = {moment, listing_of(view)};
      return !found;
    });
  }
  return found;
}

bool CrashStates::for_each_state(std::size_t moment, std::uint32_t sector,
                                 const std::function<bool(View&)>& visit) const {
  const auto visit_after = [&](std::size_t events) {
    return sim::for_each_state(trace_, *model_, sector, events, visit);
  };
  const auto inner = before_inner_sync_.find(moment);
  return visit_after(events_at_.at(moment)) &&
         (inner == before_inner_sync_.end() || visit_after(inner->second));
}

}  // namespace walcrash::litmus
