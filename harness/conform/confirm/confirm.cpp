#include "walcrash/conform/confirm/confirm.h"

#include <sys/utsname.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/conform/confirm/recovered.h"
#include "walcrash/conform/confirm/steering.h"
#include "walcrash/trace/tree.h"

namespace walcrash::conform {
namespace {

std::string kernel_release() {
  utsname names{};
  ::uname(&names);
  return names.release;
}

// Up to its size. Empty if the first directory under test has no such file.
std::optional<std::string> content_of(sim::View& state, const std::string& path) {
  std::optional<trace::InodeId> inode = trace::Roots::kFirst;
  const auto is = [&](trace::FileType type) {
    return inode && state.trace().inodes[*inode].type == type;
  };
  for (const std::string_view name : split(path, '/')) {
    inode = is(trace::FileType::kDirectory) ? state.lookup(*inode, name) : std::nullopt;
  }
  if (!is(trace::FileType::kFile)) return std::nullopt;
  std::string bytes(state.size(*inode), '\0');
  state.read(*inode, 0, bytes);
  return bytes;
}

// Lost data may show as a short file, or as zeros, of which a checker complains in other words.
// This says whether the finding only loses plain writes, and the real state lacks part of such a
// file.
bool loses_same_data(const sim::StateClass& state, sim::View& real) {
  const sim::Effects& all = state.effects();
  const std::vector<sim::EffectId> lost = state.root_losses();
  const auto is_plain_write = [&](sim::EffectId id) {
    const sim::Effect& effect = all.effects[id];
    return effect.role == sim::Effect::Role::kChange && !effect.abandoned &&
           std::holds_alternative<trace::Write>(all.trace().events[effect.event].action);
  };
  if (!std::ranges::all_of(lost, is_plain_write)) return false;
  trace::Tree tree(all.trace());
  for (const trace::Event& event : std::span(all.trace().events).first(state.point().events)) {
    tree.apply(event.action);
  }
  return std::ranges::any_of(lost, [&](sim::EffectId id) {
    const trace::InodeId file = all.cells[all.effects[id].cell].inode;
    std::string whole(tree.node(file).size, '\0');
    tree.read(file, 0, whole);
    return content_of(real, tree.path(file)).value_or(whole) != whole;
  });
}

}  // namespace

result::Confirmation confirm(const ConfirmRequest& request, explore::Prover& prover,
                             const sim::TracePtr& trace, const model::Model& model,
                             const result::Finding& finding) {
  const Filesystem& filesystem = request.filesystem;
  result::Confirmation answer{
      .filesystem = filesystem.name,
      .kernel = kernel_release(),
      .mount_options = filesystem.option.empty() ? "defaults" : filesystem.option};
  if (finding.cause.starts_with(result::kInRecovery)) return answer;
  const sim::StateClass state = sim::named_class(trace, model, finding.state);
  const explore::Prover::Comparison compare = prover.comparison(state, finding.check);

  std::optional<CrashDevice> device;
  request.as_root([&] { device.emplace(filesystem); });
  for (const Tactic tactic : kTactics) {
    std::vector<Image> images;
    request.as_root([&] { images = steer(*device, state, tactic); });
    for (const Image& image : images) {
      sim::TracePtr recovered;
      request.as_root([&] {
        const Fd top = device->mount_crashed(images.back().prefix, image);
        recovered =
            std::make_shared<trace::Trace>(read_recovered(top, *trace, state.point().events));
      });
      ++answer.images;
      const std::unique_ptr<sim::View> real =
          sim::intact_state(recovered, recovered->events.size());
      const std::optional<explore::Prover::Failure> failure = compare(*real);
      if (!failure || (!failure->is_alike && !loses_same_data(state, *real))) continue;
      request.as_root([&] { device->save(images.back().prefix, image, request.image); });
      answer.image = request.image;
      answer.output = failure->output;
      return answer;
    }
  }
  return answer;
}

}  // namespace walcrash::conform
