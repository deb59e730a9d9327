// One trace under one model: the passes of the search, and the result that they add up to.
#pragma once

#include <functional>

#include "walcrash/explore/prover.h"
#include "walcrash/findings/trace_description.h"
#include "walcrash/search/context.h"

namespace walcrash::explore {

// What all the proofs of one trace share.
class Prover::Session {
 public:
  Session(sim::TracePtr trace, search::Checks to_run, Session* repeated);

  // Makes room for this many workers. Not while any is at work.
  void reserve_workers(unsigned workers);
  search::Judge judge();
  search::Checker& checker(unsigned worker);
  // Runs a check on a view, for which the question stands.
  search::Ending run(const search::Question& question, sim::View& view);
  // Throws Error unless the checks accept the starting directory. It asks them only once.
  void validate_start(search::SearchContext& context);
  // In its place: the original has asked them.
  void trust_original() { ordinary_lines_ = original->ordinary_lines_; }
  bool was_searched() const { return !ordinary_lines_.empty(); }
  // Made when first needed, which a proof never does.
  const findings::TraceDescription& description();

  search::Answers answers;
  search::Checks checks;
  sim::CatalogPtr catalog;
  result::Scope scope;
  std::optional<search::Expectations> expectations;  // of observers
  Session* original;                                 // see Prover

 private:
  std::vector<std::unique_ptr<search::Checker>> checkers_;
  std::vector<search::OrdinaryLines> ordinary_lines_;  // by check, once the start is validated
  std::optional<findings::TraceDescription> description_;
};

result::Result prove(Prover::Session& session, const model::Model& model, const Options& options);

}  // namespace walcrash::explore
