#include "walcrash/check/outside/linked_files.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::check {
namespace {

std::size_t lookups_in(std::string_view path) {
  return static_cast<std::size_t>(std::ranges::count_if(
      split(path, '/'), [](std::string_view name) { return !name.empty() && name != "."; }));
}

}  // namespace

LinkedFiles::LinkedFiles(const trace::Trace& trace, const Workspace& workspace,
                         const LiveDirectory& live)
    : trace_(&trace), workspace_(&workspace), live_(&live) {
  for (const trace::Inode& inode : trace.inodes) {
    struct stat status{};
    // A folder that holds the live directory may well hold the checker's own files too.
    if (inode.target.starts_with('/') && ::stat(inode.target.c_str(), &status) == 0 &&
        !live.lies_in(status)) {
      add(status);
    }
  }
}

void LinkedFiles::step(Route& route, const tracer::Handle& directory, std::optional<InodeId> inode,
                       std::string_view name, const std::string& path) const {
  const bool for_link = route.link_steps > 0;
  route.link_steps -= for_link ? 1 : 0;
  if (!inode) {
    route.under_target |= contains(directory.status);
    if (workspace_->lies_directly_in(directory.status)) route.under_target = false;
    route.ends_in_change = live_->changed_beside(directory.status);
    // Any other directory that changed may have been replaced, with all that is in it.
    route.passes_change |=
        route.is_linked() && route.ends_in_change && !live_->lies_in(directory.status);
    return;
  }
  if (for_link && name == ".." && trace_->roots.contains(*inode)) {
    fail(
        "the checker follows a symlink out of the crash state, by a relative path that leads "
        "nowhere from there: {}. Put what it leads to under --dir, or make the link absolute",
        path);
  }
  route = {.link_steps = route.link_steps};
  const auto child = workspace_->untouched_at({*inode, std::string(name)});
  const std::string_view target = child ? trace_->inodes[*child].target : std::string_view();
  route.by_link = target.starts_with('/');
  if (!route.by_link) route.link_steps += lookups_in(target);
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
        "run but were not recorded: {} calls {} on {}. Put them under --dir and make the link "
        "relative, or --ignore the link to leave them out of the verdict",
        call.tracee().name(), call.name(), path);
  }
  if (end) add(end.status);
  return true;
}

void refuse_change(const StoppedCall& call, const std::string& path) {
  fail(
      "the checker was stopped before it changed a real file, to which a symlink of the crash "
      "state leads: {} calls {} on {}. Put such files under --dir and make the link relative, or "
      "let the checker first replace the link with a copy",
      call.tracee().name(), call.name(), path.empty() ? "a descriptor" : path);
}

}  // namespace walcrash::check
