#include "walcrash/explore/prover.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/explore/proof.h"
#include "walcrash/search/checker_validation.h"

namespace walcrash::explore {

Prover::Session::Session(sim::TracePtr trace, search::Checks to_run, Session* repeated)
    : answers(to_run.names.size(),
              [this](const search::Question& question) {
                return search::CheckOutcome{run(question, question.state->view)};
              }),
      checks(std::move(to_run)),
      catalog(std::make_shared<sim::Catalog>(std::move(trace))),
      scope(findings::scope_of(*catalog->trace)),
      original(repeated) {
  if (checks.names.empty()) fail("there is no check to run");
  if (checks.observe || checks.oracle) expectations.emplace(answers, catalog);
}

search::Judge Prover::Session::judge() {
  if (!expectations) return {};
  if (checks.oracle) return {*expectations, checks.oracle};
  const bool is_undisturbed = original != nullptr && original->catalog->faults.empty();
  return {*expectations, checks.allow_rollback,
          is_undisturbed ? &*original->expectations : nullptr};
}

void Prover::Session::reserve_workers(unsigned workers) {
  checkers_.resize(std::max<std::size_t>({checkers_.size(), workers, 1}));
  if (expectations) expectations->reserve_workers(workers);
  if (original != nullptr) original->reserve_workers(workers);
}

search::Ending Prover::Session::run(const search::Question& question, sim::View& view) {
  static const search::OrdinaryLines kNone;
  search::Checker& chosen = checker(question.worker);
  return search::ending_of(question.rough
                               ? chosen.run_roughly(question.check, view, question.deadline)
                               : chosen.run(question.check, view, question.deadline),
                           ordinary_lines_.empty() ? kNone : ordinary_lines_[question.check]);
}

void Prover::Session::validate_start(search::SearchContext& context) {
  if (ordinary_lines_.empty()) ordinary_lines_ = search::validate_start(context, checks.names);
}

search::Checker& Prover::Session::checker(unsigned worker) {
  if (!checkers_[worker]) checkers_[worker] = checks.make_checker();
  return *checkers_[worker];
}

const findings::TraceDescription& Prover::Session::description() {
  if (!description_) description_.emplace(*catalog->trace);
  return *description_;
}

Prover::Prover(sim::TracePtr trace, search::Checks checks, Prover* original)
    : session_(
          std::make_unique<Session>(std::move(trace), std::move(checks),
                                    original != nullptr ? original->session_.get() : nullptr)) {}

Prover::~Prover() = default;

result::Result Prover::prove(const model::Model& model, const Options& options) {
  return explore::prove(*session_, model, options);
}

Prover::Comparison Prover::comparison(const sim::StateClass& finding, const std::string& check) {
  const std::vector<std::string>& names = session_->checks.names;
  const search::CheckedState which{
      static_cast<std::size_t>(std::ranges::find(names, check) - names.begin()), finding.point(),
      finding.root_losses()};
  return [session = session_.get(), which,
          effects = finding.shared_effects()](sim::View& other) -> std::optional<Failure> {
    const search::Judge judge = session->judge();
    search::SearchContext context{{effects, 1}, &session->answers, &judge};
    const search::Symptom symptom = context.failure_in(which).value().symptom;
    const search::Question question = context.pose(which);
    const search::CheckOutcome outcome{session->run(question, other)};
    const std::optional<search::Objection> objection = judge.objection(question, outcome);
    if (!objection) return std::nullopt;
    return Failure{objection->symptom == symptom, outcome.first.answer->output + objection->reason};
  };
}

}  // namespace walcrash::explore
