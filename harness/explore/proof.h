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
  Session(sim::TracePtr trace, search::Checks to_run);

  // Makes room for this many workers. Not while any is at work.
  void hire(unsigned workers);
  search::Checker& checker(unsigned worker);
  // Made when first needed, which a proof never does.
  const findings::TraceDescription& story();

  search::Checks checks;
  sim::CatalogPtr catalog;
  result::Scope scope;
  search::Answers answers;
  std::optional<search::Judge> judge;

 private:
  std::vector<std::unique_ptr<search::Checker>> checkers_;
  std::optional<findings::TraceDescription> story_;
};

result::Result prove(Prover::Session& session, const model::Model& model, const Options& options);

}  // namespace walcrash::explore
