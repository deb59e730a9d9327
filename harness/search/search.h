// The search: it climbs the rungs, and returns the states that fail. search.cpp has an example.
#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "walcrash/search/order/all.h"
#include "walcrash/search/workers.h"

namespace walcrash::search {

class Search {
 public:
  // `context` must outlive it.
  Search(SearchContext& context, Plan plan);

  // Goes on until some states fail, and returns them in the order of the search. Returns none once
  // the rung `top` is finished, or the search has ended: see `coverage`.
  std::vector<Failure> next_failures(Rung top);

  // A rung counts as covered only from the call after that which returned its last failures.
  Coverage coverage() const;
  void set_patience(double seconds) { plan_.patience = seconds; }

 private:
  bool start_batch();
  std::unique_ptr<Order> order_of(Rung rung);
  std::optional<Failure> try_class(unsigned worker, std::size_t position);

  StripedCounter classes_;
  StripedCounter positions_done_;
  SearchContext* context_;
  Plan plan_;
  RootClasses roots_;
  Sharding sharding_;
  Rung finished_;
  Rung rung_ = Rung::kNone;  // that of `order_`
  std::unique_ptr<Order> order_;
  AllOrder* all_ = nullptr;  // `order_`, once it is that
  Stretch batch_;            // what is left of it
  std::uint64_t done_before_batch_ = 0;
  Coverage coverage_;
  std::atomic<bool> skipped_states_ = false;
};

}  // namespace walcrash::search
