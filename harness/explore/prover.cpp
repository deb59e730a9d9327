#include "walcrash/explore/prover.h"

#include "walcrash/base/error.h"
#include "walcrash/explore/proof.h"

namespace walcrash::explore {

Prover::Session::Session(sim::TracePtr trace, search::Checks to_run)
    : checks(std::move(to_run)),
      catalog(std::make_shared<sim::Catalog>(std::move(trace))),
      scope(findings::scope_of(*catalog->trace)),
      answers(checks.names.size(), [this](const search::Question& question) {
        return search::Outcome{search::ending_of(
            checker(question.worker).run(question.check, question.state->view, question.deadline))};
      }) {
  if (checks.names.empty()) fail("there is no check to run");
}

void Prover::Session::hire(unsigned workers) {
  checkers_.resize(std::max<std::size_t>({checkers_.size(), workers, 1}));
}

search::Checker& Prover::Session::checker(unsigned worker) {
  if (!checkers_[worker]) checkers_[worker] = checks.make_checker();
  return *checkers_[worker];
}

const findings::TraceDescription& Prover::Session::story() {
  if (!story_) story_.emplace(*catalog->trace);
  return *story_;
}

Prover::Prover(sim::TracePtr trace, search::Checks checks)
    : session_(std::make_unique<Session>(std::move(trace), std::move(checks))) {}

Prover::~Prover() = default;

result::Result Prover::prove(const model::Model& model, const Options& options) {
  return explore::prove(*session_, model, options);
}

}  // namespace walcrash::explore
