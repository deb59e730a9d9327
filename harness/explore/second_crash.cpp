#include "walcrash/explore/second_crash.h"

#include <algorithm>

#include "walcrash/base/overloaded.h"
#include "walcrash/explore/relay_view.h"
#include "walcrash/findings/explain.h"
#include "walcrash/search/search.h"
#include "walcrash/trace/describe.h"

namespace walcrash::explore {
namespace {

// What a recovery prints, and its exit, promise nothing.
void silence(trace::Trace& recovery) {
  for (trace::Event& event : recovery.events) {
    if (std::holds_alternative<trace::Mark>(event.action) ||
        std::holds_alternative<trace::Exit>(event.action)) {
      event.action = trace::Injected{};
    }
  }
}

// A call's effects depend on more than its program read: on the file's size and on its holes.
void note_what_effects_depend_on(const trace::Trace& recovery, const Origins& origins,
                                 const model::Model& model, sim::MemberView& first) {
  static constexpr model::Set<model::Hazard> kAboutHoles{
      model::Hazard::kStaleBytes, model::Hazard::kBlockReuse, model::Hazard::kLazyAllocation};
  const bool holes_matter = std::ranges::any_of(model.rules, [](const model::Rule& rule) {
    const auto* hazard = std::get_if<model::Hazard>(&rule.body);
    const auto* order = std::get_if<model::Order>(&rule.body);
    return (hazard != nullptr && kAboutHoles.has(*hazard)) ||
           (order != nullptr &&
            order->needs.has(model::Kind::kFill) != order->needs.has(model::Kind::kOverwrite));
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
                                                       const sim::StateClass& choice) {
  const findings::TraceDescription story(choice.effects().trace());
  const findings::Explainer explainer(story, model, choice.effects());
  const search::Case which{.point = choice.point(), .lost = choice.root_losses()};
  const bool at_end = which.point.events == choice.effects().trace().events.size();
  return std::make_shared<search::Recrash>(search::Recrash{
      .crash = at_end ? "after its last call" : story.crash(choice.effects(), which.point),
      .cause = findings::cause_text(explainer.cause(which)),
      .lost = explainer.losses(which)});
}

}  // namespace

search::Outcome SecondCrash::run(search::Checker& checker, const search::Question& question) {
  sim::MemberView& first = question.state->view;
  search::Outcome outcome{search::ending_of(checker.run(question.check, first, question.deadline))};
  if (!outcome.first.ok) return outcome;

  const auto recovery =
      std::make_shared<trace::Trace>(checker.record(question.check, first, question.deadline));
  ++runs_;
  add_limits(recovery->recording.limits);
  if (std::ranges::none_of(recovery->events, trace::is_change, &trace::Event::action))
    return outcome;
  silence(*recovery);
  const Origins origins = find_origins(*recovery, first);
  note_what_effects_depend_on(*recovery, origins, *model_, first);

  search::Answers answers(1, [&](const search::Question& second) {
    RelayView unnoted(second.state->unnoted, first.unnoted(), origins, nullptr);
    RelayView view(second.state->view, first, origins, &unnoted);
    search::Ending ending = search::ending_of(checker.run(question.check, view, second.deadline));
    ++runs_;
    const auto same = [&](const search::Ending& other) { return ending.same_as(other); };
    if (!same(outcome.first) && std::ranges::none_of(outcome.after_second_crash, same)) {
      ending.recrash = explain_recrash(*model_, second.state->choice);
      outcome.after_second_crash.push_back(ending);
    }
    return search::Outcome{ending};
  });
  const auto effects =
      sim::derive_effects(std::make_shared<sim::Catalog>(recovery), *model_, {.sector = sector_});
  const search::Judge judge;
  search::SearchContext inquiry{{effects, 1}, &answers, &judge, question.deadline};
  const search::Coverage coverage = search::search(
      inquiry, {.bound = bound_, .both_ends = false, .on_failures = [](const search::Failures&) {
                  return false;
                }});
  if (coverage.end == search::Coverage::End::kOutOfTime) throw search::OutOfTime();
  add_limits(effects->limits);
  if (coverage.end == search::Coverage::End::kBound || coverage.skipped_states) {
    add_limits({"Not every crash state of the recovery was tried."});
  }
  return outcome;
}

std::vector<std::string> SecondCrash::limits() {
  const std::lock_guard lock(mutex_);
  return {limits_.begin(), limits_.end()};
}

void SecondCrash::add_limits(const std::vector<std::string>& limits) {
  const std::lock_guard lock(mutex_);
  limits_.insert(limits.begin(), limits.end());
}

}  // namespace walcrash::explore
