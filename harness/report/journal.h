// The scenarios of a long command that have passed, kept so that it can go on after an interrupt.
#pragma once

#include <map>
#include <string>

#include "walcrash/base/file.h"
#include "walcrash/result/standing.h"

namespace walcrash::report {

class Journal {
 public:
  // Reads what an earlier command left there. The path must stand for all that decides the results.
  explicit Journal(std::string path);

  // Null unless it has passed before.
  const std::vector<result::Result>* find(const std::string& scenario) const;
  // One with a finding, a limit or an error is not kept, and so is run again.
  void add(const result::ScenarioResult& scenario);
  // The command has come to its end.
  void remove() const;

 private:
  std::string path_;
  Fd file_;  // open, since the user may change meanwhile
  std::map<std::string, std::vector<result::Result>> passed_;
};

}  // namespace walcrash::report
