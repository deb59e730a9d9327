#include "walcrash/sim/effects/fresh_names.h"

#include <algorithm>

namespace walcrash::sim {

FreshNames::FreshNames(const model::Model& model, const trace::Trace& trace,
                       const trace::Tree& names)
    : trace_(&trace),
      names_(&names),
      passing_name_(hazard_rule(model, model::Hazard::kPassingName) != nullptr),
      two_step_replace_(hazard_rule(model, model::Hazard::kTwoStepReplace) != nullptr) {}

void FreshNames::changed(trace::Entry entry, EventId event) {
  if (two_step_replace_) changed_[entry] = event;
  if (!passing_name_) return;
  if (const auto holder = names_->lookup(entry)) vacated_[entry] = {event, *holder};
}

FreshNames::Hazards FreshNames::hazards(const trace::Rename& rename) const {
  Hazards found;
  if (rename.exchange) {
    if (is_newer(rename.to, rename.from)) found.made_again.push_back(rename.to);
    if (is_newer(rename.from, rename.to)) found.made_again.push_back(rename.from);
    return found;
  }
  if (!is_file(names_->lookup(rename.from))) return found;
  if (const auto replaced = names_->lookup(rename.to)) {
    found.skips_replaced = passing_name_;
    found.unlinks_first = two_step_replace_ && (names_->node(*replaced).names.size() > 1 ||
                                                is_newer(rename.to, rename.from));
  }
  if (found.unlinks_first && is_file(recent_holder(rename.to))) {
    found.uncovered = recent_holder(rename.to);
  }
  const std::optional<InodeId> holder = recent_holder(rename.from);
  found.is_move = holder.has_value();
  if (is_file(holder)) found.former_holder = holder;
  return found;
}

std::optional<InodeId> FreshNames::recent_holder(trace::Entry entry) const {
  const auto vacated = vacated_.find(entry);
  if (vacated == vacated_.end() || synced_since(entry.directory, vacated->second.event)) {
    return std::nullopt;
  }
  return vacated->second.holder;
}

void FreshNames::synced(const trace::Sync& sync) {
  if (trace::is_mere_request(sync.kind)) return;
  EventId& latest = sync.kind == trace::SyncKind::kSyncfs
                        ? all_synced_[trace_->roots.holding(sync.inode)]
                        : synced_[sync.inode];
  latest = std::max(latest, sync.began);
}

bool FreshNames::is_file(std::optional<InodeId> inode) const {
  return inode && trace_->inodes[*inode].type != trace::FileType::kDirectory;
}

bool FreshNames::synced_since(InodeId inode, EventId event) const {
  const auto synced = synced_.find(inode);
  const auto all = all_synced_.find(trace_->roots.holding(inode));
  return (all != all_synced_.end() && event < all->second) ||
         (synced != synced_.end() && event < synced->second);
}

bool FreshNames::is_newer(trace::Entry target, trace::Entry source) const {
  const auto made = changed_.find(target);
  const std::optional<InodeId> moved = names_->lookup(source);
  return made != changed_.end() && moved && !synced_since(*moved, made->second) &&
         !synced_since(source.directory, made->second);
}

}  // namespace walcrash::sim
