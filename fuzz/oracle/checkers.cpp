#include "oracle/checkers.h"

#include <algorithm>

namespace walcrash::oracle {
namespace {

using result::Verdict;
using search::Answer;

class InProcess : public search::Checker {
 public:
  explicit InProcess(Answerer answerer) : answerer_(std::move(answerer)) {}

  Answer run(std::size_t check, sim::View& state, Deadline /*deadline*/) override {
    return answerer_(check, state);
  }

  trace::Trace record(std::size_t /*check*/, sim::View& /*state*/, Deadline /*deadline*/) override {
    fail("a random checker changes nothing");
  }

 private:
  Answerer answerer_;
};

}  // namespace

search::Checks checks_of(const Answerer& answerer, std::vector<std::string> names) {
  search::Checks checks{.names = std::move(names), .make_checker = [answerer] {
                          return std::make_unique<InProcess>(answerer);
                        }};
  // A random reader may well miss all that a random trace changes.
  checks.must_be_able_to_fail = false;
  return checks;
}

Reader reader_of(const Case& given, std::uint64_t salt) {
  const std::uint64_t seed = hash_mix(given.seed, salt);
  return {.seed = seed, .steps = 2 + static_cast<unsigned>(seed % 14)};
}

Outcomes outcomes_of(const trace::Trace& trace, const Enumeration& truth, const Reader& reader) {
  Outcomes outcomes;
  for (const auto& [key, state] : truth.states) outcomes[key] = reader.read(trace, state);
  return outcomes;
}

void require_verdict(const Case& given, const result::Result& result, bool fails,
                     std::string_view search) {
  if (result.verdict == (fails ? Verdict::kViolation : Verdict::kProved)) return;
  given.refute("{} says {}, but {} state fails", search, result::verdict_name(result.verdict),
               fails ? "a" : "no");
}

Spectator::Spectator(const Case& given, std::uint64_t salt)
    : given_(&given), reader_(reader_of(given, salt)) {
  // One in three reads all there is, and so prunes nothing that can be seen.
  reader_.reads_everything = reader_.seed % 3 == 0;
  outcomes_ = outcomes_of(*given.trace, given.truth, reader_);
}

search::Checks Spectator::checks(std::size_t most_runs) {
  search::Checks checks = checks_of([this, most_runs](std::size_t /*check*/, sim::View& view) {
    const State state = read_state(view.unnoted());
    if (!outcomes_.contains(fingerprint(state))) {
      given_->refute("the search invents\n{}", describe(state));
    }
    const std::lock_guard lock(mutex_);
    if (++runs_ > most_runs) throw search::OutOfTime();
    met_.insert(reader_.read(view));
    return Answer{};
  });
  checks.spot_check = false;  // it would meet states by luck
  return checks;
}

Victim::Victim(const Case& given, const Enumeration& source, std::uint64_t salt)
    : trace_(given.trace), reader_(reader_of(given, salt)) {
  const Outcomes outcomes = outcomes_of(*trace_, source, reader_);
  for (std::uint64_t i = 0; i <= reader_.seed % 3; ++i) {
    const auto index = static_cast<std::ptrdiff_t>(hash_mix(reader_.seed, i) % outcomes.size());
    rejected_.insert(std::next(outcomes.begin(), index)->second);
  }
  rejected_.erase(outcomes.at(source.moments.front().crashes.front().state));
}

std::optional<std::string> Victim::failure(const State& state) const {
  const std::uint64_t outcome = reader_.read(*trace_, state);
  if (!rejected_.contains(outcome)) return std::nullopt;
  return std::to_string(outcome);
}

bool Victim::fails(const Enumeration& truth) const {
  return std::ranges::any_of(truth.states, [&](const auto& item) { return fails(item.second); });
}

search::Checks Victim::checks() const {
  return checks_of([*this](std::size_t /*check*/, sim::View& view) {
    const std::uint64_t outcome = reader_.read(view);
    return Answer{.ok = !rejected_.contains(outcome), .failure = std::to_string(outcome)};
  });
}

}  // namespace walcrash::oracle
