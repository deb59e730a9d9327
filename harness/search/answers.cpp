#include "walcrash/search/answers.h"

#include <algorithm>

#include "walcrash/base/hash.h"

namespace walcrash::search {
namespace {

constexpr std::size_t kRememberedStep = std::size_t{1} << 20U;

bool reads_directory(const sim::Probe& probe) {
  return probe.kind != sim::Probe::Kind::kMarks && probe.kind != sim::Probe::Kind::kExited;
}

}  // namespace

Ending ending_of(Answer answer, const OrdinaryLines& ordinary) {
  Ending ending{.ok = answer.ok, .observation = hash_bytes(answer.observation)};
  if (!answer.ok) ending.symptom = symptom_of(answer, ordinary);
  ending.answer = std::make_shared<Answer>(std::move(answer));
  return ending;
}

CheckOutcome Answers::get(const Question& question, std::vector<sim::Probe>& reads) {
  sim::Prober& prober = question.state->prober;
  if (auto known = memos_[question.check].recall(prober, reads)) return std::move(*known);
  Memo& memo = (question.rough ? rough_memos_ : memos_)[question.check];
  if (auto known = question.rough ? memo.recall(prober, reads) : std::nullopt) {
    return std::move(*known);
  }
  CheckOutcome outcome = run(question, reads);
  if (memory_is_full_) return outcome;
  const std::size_t bytes = memo.remember(prober, reads, outcome);
  // Adding up disturbs the other workers, so it is done once for each step that this one passes.
  if (remembered_bytes_.add(question.worker, bytes) % std::min(kRememberedStep, memory_) < bytes) {
    memory_is_full_ = remembered_bytes_.total() >= memory_;
  }
  return outcome;
}

CheckOutcome Answers::get(const Question& question) {
  std::vector<sim::Probe> reads;
  return get(question, reads);
}

bool Answers::remembers(const Question& question) const {
  std::vector<sim::Probe> reads;
  return memos_[question.check].recall(question.state->prober, reads).has_value();
}

CheckOutcome Answers::run(const Question& question) {
  std::vector<sim::Probe> reads;
  return run(question, reads);
}

CheckOutcome Answers::run(const Question& question, std::vector<sim::Probe>& reads) {
  if (question.deadline.passed()) throw OutOfTime();
  question.state->log.clear();
  CheckOutcome outcome = run_(question);
  runs_.add(question.worker);
  reads = question.state->log.take();
  if (!saw_state_[question.check] &&
      (question.state->log.found_file() || std::ranges::any_of(reads, reads_directory))) {
    saw_state_[question.check] = true;
  }
  return outcome;
}

}  // namespace walcrash::search
