#include "walcrash/check/outside/linked_files.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"

namespace walcrash::check {
namespace {

std::size_t lookups_in(std::string_view path) {
  return static_cast<std::size_t>(std::ranges::count_if(
      split(path, '/'), [](std::string_view name) { return !name.empty() && name != "."; }));
}

[[noreturn]] void refuse_relative_path(const std::string& path) {
  fail(
      "the checker follows a symlink out of the crash state, by a relative path that leads "
      "nowhere from there: {}. Give what it leads to as another --dir, or make the link absolute",
      path);
}

}  // namespace

LinkedFiles::LinkedFiles(const trace::Trace& trace, const Workspace& workspace,
                         const LiveDirectory& live)
    : trace_(&trace), workspace_(&workspace), live_(&live) {
  const auto add_target = [&](const std::string& target) {
    struct stat status{};
    // A folder that holds the live directory may well hold the checker's own files too. Where /proc
    // leads depends on who asks.
    if (target.starts_with('/') && !path_starts_with(target, "/proc") &&
        ::stat(target.c_str(), &status) == 0 && !live.lies_in(status)) {
      add(status);
    }
  };
  for (const trace::Inode& inode : trace.inodes) add_target(inode.target);
  for (const trace::StandIn& stand_in : trace.recording.stand_ins) {
    add_target(stand_in.path);
    for (const trace::StandIn::Link& link : stand_in.links) add_target(link.target);
  }
}

void LinkedFiles::step(Route& route, const tracer::Handle& directory, std::optional<InodeId> inode,
                       std::string_view name, const std::string& path) const {
  const bool for_link = route.link_steps > 0;
  route.link_steps -= for_link ? 1 : 0;
  if (!inode) {
    route.under_target |= contains(directory.status);
    if (workspace_->lies_directly_in(directory.status)) route.under_target = false;
    if (workspace_->is_scratch_folder(directory.status)) route.passes_change = false;
    if (workspace_->strays_from_stand_in(directory.status, name)) refuse_relative_path(path);
    route.ends_in_change = live_->changed_beside(directory.status);
    // Any other directory that changed may have been replaced, with all that is in it.
    route.passes_change |=
        route.is_linked() && route.ends_in_change && !live_->lies_in(directory.status);
    return;
  }
  if (for_link && name == ".." && trace_->roots.contains(*inode)) refuse_relative_path(path);
  route = {.link_steps = route.link_steps};
  const auto child = workspace_->untouched_at({*inode, std::string(name)});
  if (!child || trace_->inodes[*child].type != trace::FileType::kSymlink) return;
  const trace::Inode& link = trace_->inodes[*child];
  const std::string target = workspace_->layout().target_of(link);
  route.by_link = target.starts_with('/');
  if (!route.by_link || target != link.target) route.link_steps += lookups_in(target);
}

bool LinkedFiles::arrive(const Route& route, const tracer::Handle& end, const StoppedCall& call,
                         const std::string& path) {
  if (!route.is_linked() && !(end && contains(end.status))) return false;
  const bool only_passed =
      end && live_->lies_in(end.status) && call.args().op() != tracer::Op::kOpen;
  if (route.passes_change ||
      (end ? live_->changed_beside(end.status) && !only_passed : route.ends_in_change)) {
    fail(
        "the checker follows a symlink out of the crash state, to files that changed during the "
        "run but were not recorded: {} calls {} on {}. Give their folder as another --dir, "
        "or --ignore the link to leave them out of the verdict",
        call.tracee().name(), call.name(), path);
  }
  if (end) add(end.status);
  return true;
}

void refuse_change(const StoppedCall& call, const std::string& path) {
  fail(
      "the checker was stopped before it changed a real file, to which a symlink of the crash "
      "state leads: {} calls {} on {}. Give its folder as another --dir, or "
      "let the checker first replace the link with a copy",
      call.tracee().name(), call.name(), path.empty() ? "a descriptor" : path);
}

}  // namespace walcrash::check
