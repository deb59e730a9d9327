#include "walcrash/explore/second_crash.h"

#include <algorithm>

#include <fmt/format.h>

#include "walcrash/base/overloaded.h"
#include "walcrash/explore/relay_view.h"
#include "walcrash/findings/explain.h"
#include "walcrash/search/search.h"
#include "walcrash/trace/describe.h"

namespace walcrash::explore {
namespace {

using Kind = result::Limit::Kind;

constexpr std::uint64_t kRunsPastEdges = 64;

// What a recovery prints, and its exit, promise nothing.
void silence(trace::Trace& recovery) {
  for (trace::Event& event : recovery.events) {
    if (std::holds_alternative<trace::Mark>(event.action) ||
        std::holds_alternative<trace::Exit>(event.action)) {
      event.action = trace::Injected{};
    }
  }
}

// Matches the recovery's starting directory with `first`, name by name. Notes no read.
Origins find_origins(const trace::Trace& recovery, sim::View& first) {
  Origins origins(recovery.inodes.size());
  std::vector<std::pair<sim::InodeId, sim::InodeId>> directories;
  for (const sim::InodeId root : recovery.roots) {
    origins[root] = root;
    directories.emplace_back(root, root);
  }
  while (!directories.empty()) {
    const auto [directory, origin] = directories.back();
    directories.pop_back();
    for (const auto& [name, inode] : recovery.inodes[directory].entries) {
      const auto found = first.unnoted().lookup(origin, recovery.names[name]);
      origins[inode] = found;
      if (found) directories.emplace_back(inode, *found);
    }
  }
  return origins;
}

// A call's effects depend on more than its program read: on the file's size and on its holes.
void note_what_effects_depend_on(const trace::Trace& recovery, const Origins& origins,
                                 const model::Model& model, sim::MemberView& first) {
  static constexpr model::Set<model::Hazard> kAboutHoles{
      model::Hazard::kStaleBytes, model::Hazard::kBlockReuse, model::Hazard::kLazyAllocation};
  const bool has_syncfs = std::ranges::any_of(recovery.events, [](const trace::Event& event) {
    const auto* sync = std::get_if<trace::Sync>(&event.action);
    return sync != nullptr && sync->kind == trace::SyncKind::kSyncfs;
  });
  const auto tells_apart = [](model::Kinds kinds) {
    return kinds.has(model::Kind::kFill) != kinds.has(model::Kind::kOverwrite) ||
           kinds.has(model::Kind::kFill) != kinds.has(model::Kind::kAppend);
  };
  const bool holes_matter = std::ranges::any_of(model.rules, [&](const model::Rule& rule) {
    const auto* barrier = std::get_if<model::Barrier>(&rule.body);
    if (barrier != nullptr && (has_syncfs || !barrier->calls.has(model::Call::kSyncfs)) &&
        tells_apart(barrier->forces))
      return true;
    const auto* hazard = std::get_if<model::Hazard>(&rule.body);
    const auto* order = std::get_if<model::Order>(&rule.body);
    return (hazard != nullptr && kAboutHoles.has(*hazard)) ||
           (order != nullptr && tells_apart(order->needs));
  });
  const auto note = [&](sim::InodeId inode, sim::Range sized, sim::Range changed) {
    const std::optional<sim::InodeId> origin = origins[inode];
    if (!origin) return;
    first.available(*origin, sized);
    if (holes_matter) first.touch_mapping(*origin, changed);
  };
  for (const trace::Event& event : recovery.events) {
    std::visit(
        Overloaded{
            [&](const trace::Write& write) {
              const std::uint64_t end = write.offset + write.data.size;
              note(write.inode, {0, end}, {write.offset, end});
            },
            [&](const trace::Truncate& cut) { note(cut.inode, {}, {.begin = cut.size}); },
            [&](const trace::Allocate& allocate) { note(allocate.inode, {}, allocate.range); },
            [](const auto&) {},
        },
        event.action);
  }
}

std::shared_ptr<const search::Recrash> explain_recrash(const model::Model& model,
                                                       const sim::StateClass& state_class) {
  const findings::TraceDescription description(state_class.effects().trace());
  const findings::Explainer explainer(description, model, state_class.effects());
  const search::CheckedState which{.point = state_class.point(), .lost = state_class.root_losses()};
  const bool at_end = which.point.events == state_class.effects().trace().events.size();
  return std::make_shared<search::Recrash>(
      search::Recrash{.crash = at_end ? "after its last call"
                                      : description.crash(state_class.effects(), which.point),
                      .cause = findings::cause_text(explainer.cause(which)),
                      .lost = explainer.losses(which)});
}

}  // namespace

SecondCrash::SecondCrash(Prover::Session& session, const model::Model& model,
                         const Options& options)
    : answers_(session.checks.names.size(),
               [this](const search::Question& question) { return run(question); }),
      session_(&session),
      model_(&model),
      options_(&options),
      sector_(options.sector.value_or(sim::kBlockSize)) {}

search::CheckOutcome SecondCrash::run(const search::Question& question) {
  sim::MemberView& first = question.state->view;
  search::CheckOutcome outcome{session_->run(question, first)};
  ++runs_;
  if (!outcome.first.ok) return outcome;

  const auto recovery = std::make_shared<trace::Trace>(
      session_->checker(question.worker).record(question.check, first, question.deadline));
  ++runs_;
  add_limits(Kind::kGap, recovery->recording.limits);
  if (std::ranges::none_of(recovery->events, trace::is_change, &trace::Event::action)) {
    return outcome;
  }
  any_recovery_wrote_ = true;
  silence(*recovery);
  const Origins origins = find_origins(*recovery, first);
  note_what_effects_depend_on(*recovery, origins, *model_, first);

  search::Answers answers(1, [&](const search::Question& second) {
    RelayView unnoted(second.state->unnoted, first.unnoted(), origins, nullptr);
    RelayView view(second.state->view, first, origins, &unnoted);
    search::Ending ending = session_->run(question, view);
    ++runs_;
    const auto same = [&](const search::Ending& other) { return ending.same_as(other); };
    if (!same(outcome.first) && std::ranges::none_of(outcome.after_second_crash, same)) {
      ending.recrash = explain_recrash(*model_, second.state->state_class);
      outcome.after_second_crash.push_back(ending);
    }
    return search::CheckOutcome{ending};
  });
  const auto effects =
      sim::derive_effects(std::make_shared<sim::Catalog>(recovery), *model_, {.sector = sector_});
  add_limits(Kind::kGap, effects->limits);
  const search::Judge judge;
  search::SearchContext context{{effects, 1}, &answers, &judge, question.deadline};
  search_recovery(context);
  return outcome;
}

void SecondCrash::search_recovery(search::SearchContext& context) {
  using result::Rung;
  search::Search search(context, {.bound = options_->bound, .estimates = false});
  if (!search.next_failures(std::min(options_->cover, Rung::kEdges)).empty()) return;
  if (!takes_time_) context.run_budget = context.answers->runs() + kRunsPastEdges;
  if (!search.next_failures(options_->cover).empty()) return;

  const search::Coverage coverage = search.coverage();
  if (coverage.end == search::Coverage::End::kOutOfTime) {
    if (context.deadline.passed()) throw search::OutOfTime();
    was_cut_short_ = true;
  }
  if (coverage.covered >= options_->cover) return;
  add_limits(Kind::kSearch, {"Not every crash state of the recovery was tried."});
  const std::lock_guard lock(mutex_);
  covered_ = std::min(covered_, coverage.covered);
}

void SecondCrash::add_to(result::Result& result) const {
  if (result.scope.covered > result::Rung::kNone) {
    result.scope.notes.push_back(
        fmt::format("Each recovery was crashed in turn, with tears at {} bytes.", sector_));
  }
  for (const auto& [sentence, kind] : limits_) add_limit(result, {kind, sentence});
}

void SecondCrash::add_limits(Kind kind, const std::vector<std::string>& sentences) {
  const std::lock_guard lock(mutex_);
  for (const std::string& sentence : sentences) limits_.emplace(sentence, kind);
}

}  // namespace walcrash::explore
