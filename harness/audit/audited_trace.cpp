#include "walcrash/audit/audited_trace.h"

#include <algorithm>

#include "walcrash/base/text.h"
#include "walcrash/findings/trace_description.h"
#include "walcrash/trace/paths.h"

namespace walcrash::audit {

AuditedTrace::AuditedTrace(const sim::TracePtr& trace, const model::Model& model,
                           std::vector<std::string> ignore)
    : model_(&model),
      effects_(sim::derive_effects(std::make_shared<const sim::Catalog>(trace), model, {})),
      ignoring_(trace->recording),
      last_names_(*trace),
      lives_(trace->inodes.size()),
      settled_(effects_->effects.size(), sim::kNever),
      ignored_(trace->inodes.size()) {
  ignoring_.ignored = std::move(ignore);
  follow_names();
  for (const sim::Cell& cell : effects_->cells) {
    sim::Moment earliest = sim::kNever;
    for (EffectId id = cell.last; id != sim::kNone<EffectId>; id = effects_->effects[id].previous)
      settled_[id] = earliest = std::min(earliest, effects_->effects[id].forced);
  }
}

void AuditedTrace::follow_names() {
  // One that is never named was opened with O_TMPFILE.
  for (std::size_t i = 0; i < lives_.size(); ++i) {
    const auto inode = id_at<InodeId>(i);
    if (!trace().roots.contains(inode) && effects_->catalog->inodes[inode].names.empty())
      lives_[inode].end = {};
  }
  for (std::size_t i = 0; i < trace().events.size(); ++i) {
    const auto id = id_at<EventId>(i);
    const trace::Event& event = trace().events[id];
    std::optional<InodeId> unnamed;
    if (const auto* unlink = std::get_if<trace::Unlink>(&event.action)) {
      unnamed = last_names_.lookup(unlink->entry);
    } else if (const auto* rename = std::get_if<trace::Rename>(&event.action)) {
      unnamed = last_names_.lookup(rename->to);
    } else if (const auto* link = std::get_if<trace::Link>(&event.action)) {
      if (last_names_.node(link->inode).names.empty()) lives_[link->inode] = {.begin = id};
    }
    findings::apply_names(last_names_, event);
    if (unnamed && last_names_.node(*unnamed).names.empty()) lives_[*unnamed].end = id;
  }
}

std::vector<EffectId> AuditedTrace::changes_of(EventId event) const {
  const std::vector<sim::CrashPoint>& boundaries = effects_->boundaries;
  std::vector<EffectId> changes;
  for (auto i = boundaries[index_of(event)].issued; i < boundaries[index_of(event) + 1].issued;
       ++i) {
    const sim::Effect::Role role = effects_->effects[id_at<EffectId>(i)].role;
    if (role != sim::Effect::Role::kJoin && role != sim::Effect::Role::kReuse)
      changes.push_back(id_at<EffectId>(i));
  }
  return changes;
}

bool AuditedTrace::is_ignored(InodeId inode) const {
  if (ignoring_.ignored.empty()) return false;
  if (const std::optional<bool> known = ignored_[inode]) return *known;
  ignored_[inode] = false;  // the last names of removed directories may form a ring
  const trace::Tree::Node& node = last_names_.node(inode);
  const auto ignores = [&](trace::Entry name) { return is_ignored(name); };
  const bool ignored = node.names.empty() ? node.last_name && ignores(*node.last_name)
                                          : std::ranges::all_of(node.names, ignores);
  ignored_[inode] = ignored;
  return ignored;
}

bool AuditedTrace::is_ignored(trace::Entry entry) const {
  return !ignoring_.ignored.empty() &&
         (is_ignored(entry.directory) || trace::ignores(ignoring_, last_names_.path(entry)));
}

bool AuditedTrace::is_ignored(const sim::Cell& cell) const {
  if (cell.kind != sim::Cell::Kind::kEntry) return is_ignored(cell.inode);
  return is_ignored(trace::Entry{cell.inode, id_at<trace::NameId>(cell.index)});
}

CallSite AuditedTrace::site_of(EventId event, InodeId subject) const {
  const trace::Event& made = trace().events[event];
  return {made.site, made.action.index(), made.call, trace().processes[made.process].name,
          made.site == trace::SiteId{} ? mask_numbers(last_names_.path(subject)) : ""};
}

}  // namespace walcrash::audit
