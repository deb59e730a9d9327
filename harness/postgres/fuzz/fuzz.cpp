#include "walcrash/postgres/fuzz/fuzz.h"

#include <algorithm>
#include <map>

#include "walcrash/base/hash.h"
#include "walcrash/base/text.h"
#include "walcrash/base/version.h"
#include "walcrash/postgres/fuzz/corpus.h"
#include "walcrash/postgres/fuzz/generator.h"
#include "walcrash/postgres/fuzz/trial.h"
#include "walcrash/scenario/trace_files.h"

namespace walcrash::postgres {
namespace {

// The likeliest states come first, so a young night gains more from many inputs than from long
// ones.
constexpr double kSecondsForFirstInputs = 12;
constexpr double kShareOfNight = 0.03;
constexpr double kSecondsForInput = 90;
// On top of the time limit.
constexpr double kSecondsToShrink = 300;

class Fuzzer {
 public:
  Fuzzer(const Request& request, Corpus& corpus, Workshop& workshop, const FuzzListener& listener)
      : request_(&request), corpus_(&corpus), workshop_(&workshop), listener_(&listener) {}

  Fuzzed run(const std::string& name) {
    const std::uint64_t seed = request_->seed.value_or(std::random_device()());
    Generator generator(hash_bytes(name, seed), workshop_->cluster.version(), facts_of(*request_));
    summary_.name = fuzzed_.outcome.name = name;
    const Deadline end = Deadline::after(request_->settings.time_limit);
    while (!end.passed() && (causes_.empty() || request_->settings.search.keep_going)) {
      listener_->progress(fmt::format("fuzzing: input {}, {} kept, {:.0f} s left", inputs_ + 1,
                                      kept_, end.seconds_left()));
      const double seconds = std::clamp(kShareOfNight * stopwatch_.seconds(),
                                        kSecondsForFirstInputs, kSecondsForInput);
      judge(generator.next(corpus_->inputs()), std::min(seconds, end.seconds_left()));
    }
    sum_up(seed);
    return std::move(fuzzed_);
  }

 private:
  FuzzTrial attempt(const FuzzInput& input, double seconds) const {
    return try_script(*request_, script_for(input, "input.sql"), workshop_->cluster, seconds);
  }

  std::string save(const std::string& kind, const FuzzInput& input) const {
    std::string path;
    workshop_->user.as_caller([&] { path = corpus_->save(kind, input); });
    return path;
  }

  std::string command_for(const std::string& file, const FuzzInput& input) const {
    return fmt::format("walcrash postgres --bin {} --sql {} {}", shell_quote(workshop_->bin),
                       shell_quote(file), options_text(*request_, input));
  }

  void judge(const FuzzInput& input, double seconds) {
    FuzzTrial trial = attempt(input, seconds);
    ++inputs_;
    if (trial.outcome.error) {
      const std::string text = fmt::format("An input could not be judged: {}. See `{}`.",
                                           split(*trial.outcome.error, '\n').front(),
                                           command_for(save("errors", input), input));
      listener_->news(text);
      return result::add_limit(summary_, {.text = text});
    }
    count(input, trial);
    const auto is_new = [&](const std::string& cause) { return !causes_.contains(cause); };
    if (const result::Finding* finding = trial.finding(is_new)) {
      report(input, std::string(finding->cause), std::move(trial), seconds);
    } else if (const result::Finding* old = trial.finding(std::not_fn(is_new))) {
      ++causes_[old->cause];
    } else {
      workshop_->user.as_caller([&] { kept_ += corpus_->offer(input, trial.reach) ? 1 : 0; });
    }
  }

  void count(const FuzzInput& input, const FuzzTrial& trial) {
    if (trial.reach.size() > widest_reach_) {
      widest_reach_ = trial.reach.size();
      widest_ = input;
    }
    reach_.insert(trial.reach.begin(), trial.reach.end());
    if (result::worst_past_accepted(trial.outcome.results) <= result::Verdict::kCovered)
      ++finished_;
    for (const result::Result& result : trial.outcome.results) {
      summary_.model = result.model;
      summary_.crash_points += result.crash_points;
      summary_.checker_runs += result.checker_runs;
      summary_.classes += result.classes;
      summary_.scope.sector = result.scope.sector;
      summary_.scope.calls += result.scope.calls;
      summary_.scope.syncs += result.scope.syncs;
      summary_.scope.marks += result.scope.marks;
      for (const result::Finding& finding : result.violations) {
        if (!finding.accepted || known_.contains(*finding.accepted)) continue;
        known_[*finding.accepted] = command_for(save("known", input), input);
      }
    }
  }

  void report(const FuzzInput& input, const std::string& cause, FuzzTrial trial, double seconds) {
    listener_->news(fmt::format("After {:.0f} s, input {} has a new finding: {}",
                                stopwatch_.seconds(), inputs_, cause));
    const Deadline end = Deadline::after(kSecondsToShrink);
    const FuzzInput least = shrunk(input, workshop_->cluster.version(), [&](const FuzzInput& less) {
      if (end.passed()) return false;
      listener_->progress(fmt::format("shrinking: trying {}", counted(less.size(), "step")));
      FuzzTrial next = attempt(less, seconds);
      if (next.finding([&](const std::string& its) { return its == cause; }) == nullptr)
        return false;
      trial = std::move(next);
      return true;
    });
    ++causes_[cause];

    const std::string file = save("findings", least);
    const Script& script = fuzzed_.scripts.emplace_back(script_for(least, file));
    FuzzTrial again = try_script(*request_, script, workshop_->cluster, kSecondsForInput, true);
    const bool repeats = again.finding([](const std::string&) { return true; }) != nullptr;
    scenario::Outcome& found = repeats ? again.outcome : trial.outcome;
    for (std::size_t i = 0; i < found.results.size(); ++i) {
      result::Result& result = found.results[i];
      if (result::verdict_past_accepted(result) != result::Verdict::kViolation) continue;
      result.name = fmt::format("{}, {}", summary_.name, file);
      for (result::Finding& finding : result.violations) {
        finding.hints.push_back(fmt::format("To see it again{}: {}",
                                            repeats ? "" : ", which may take several tries",
                                            command_for(file, least)));
      }
      fuzzed_.outcome.results.push_back(std::move(result));
      fuzzed_.outcome.traces.push_back(found.traces[i]);
    }
  }

  void sum_up(std::uint64_t seed) {
    result::Scope& scope = summary_.scope;
    scope.cover =
        request_->settings.cover_given ? request_->settings.search.cover : result::Rung::kPlug;
    // Inputs that each passed prove nothing of the fuzzer's others.
    scope.cover = std::min(scope.cover, result::Rung::kEdges);
    scope.covered = finished_ == inputs_ ? scope.cover : result::Rung::kNone;
    scope.tested = workshop_->cluster.tested(request_->assignments);
    scope.tested->walcrash = version();
    scope.notes = {
        fmt::format("With --seed {}, {} of {} passed the rung; nothing is said of the others.",
                    seed, finished_, counted(inputs_, "input")),
        fmt::format("They reached {}.", reach_text(reach_)),
        fmt::format("{} has {}, {} of them new.", corpus_->folder(),
                    counted(corpus_->inputs().size(), "input"), kept_)};
    for (const auto& [cause, inputs] : causes_) {
      scope.notes.push_back(fmt::format("{} failed by {}.", counted(inputs, "input"), cause));
    }
    for (const auto& [label, command] : known_) {
      scope.notes.push_back(fmt::format("Met, and {}, and `{}`.", label, command));
    }
    if (finished_ < inputs_ || inputs_ == 0) {
      // A night is meant to end by the clock, and so is a long input.
      if (summary_.checker_runs > 0 && scope.limits.empty())
        fuzzed_.outcome.expect = result::Verdict::kBounded;
      result::add_limit(summary_, {.text = "Not every input passed its rung."});
    }
    summary_.seconds = stopwatch_.seconds();
    result::decide(summary_);

    scenario::Outcome& outcome = fuzzed_.outcome;
    outcome.cover = scope.cover;
    outcome.settings = request_->settings;
    outcome.results.insert(outcome.results.begin(), summary_);
    outcome.traces.insert(outcome.traces.begin(), nullptr);
    if (fuzzed_.scripts.empty()) fuzzed_.scripts = {script_for(widest_, "widest.sql")};
  }

  const Request* request_;
  Corpus* corpus_;
  Workshop* workshop_;
  const FuzzListener* listener_;

  Stopwatch stopwatch_;
  Fuzzed fuzzed_;
  result::Result summary_{.model = Script().model};
  std::uint64_t inputs_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t kept_ = 0;
  Reach reach_;
  FuzzInput widest_;
  std::size_t widest_reach_ = 0;
  std::map<std::string, std::uint64_t> causes_;  // of new findings, with how many inputs had each
  std::map<std::string, std::string> known_;     // a command for each label
};

}  // namespace

Fuzzed fuzz(const Request& request, const std::string& bin, const std::string& name,
            const FuzzListener& listener) {
  Corpus corpus(request.corpus.empty() ? scenario::cache_folder() + "/corpus" : request.corpus);
  Workshop workshop(request, bin, {Script()});
  return Fuzzer(request, corpus, workshop, listener).run(name);
}

}  // namespace walcrash::postgres
