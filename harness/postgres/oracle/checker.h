// Turns what check.sh leaves into an answer, whose observation is the recovered cluster's digest.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>

#include "walcrash/postgres/oracle/digest.h"
#include "walcrash/search/checker.h"

namespace walcrash::postgres {

// Every digest that a scenario's checkers have seen. The search keeps only their hashes. Safe from
// several threads.
class Digests {
 public:
  // In `memory`, digest.sql finds the large tables that have passed.
  explicit Digests(std::string memory) : memory_(std::move(memory)) {}

  // Of a check that has passed. Returns the observation.
  std::string add(const Log& log);
  void clear();
  Log at(std::uint64_t observation_hash) const;
  // The indexes that could not be compared with their tables.
  std::set<std::string> unjudged() const;

 private:
  std::string memory_;
  mutable std::mutex mutex_;
  std::unordered_map<std::uint64_t, std::string> texts_;
  std::set<std::string> unjudged_;
};

enum class Recording : std::uint8_t {
  kUndisturbed,
  kLive,  // only the crashes right after a promise are recovered
};

// `commands` runs check.sh.
std::unique_ptr<search::Checker> digest_checker(std::unique_ptr<search::Checker> commands,
                                                std::shared_ptr<Digests> digests,
                                                Recording recording);

}  // namespace walcrash::postgres
