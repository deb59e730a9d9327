// The folder in which the fuzzer keeps its inputs, each a script with what it reached.
#pragma once

#include <string>
#include <vector>

#include "walcrash/postgres/fuzz/input.h"
#include "walcrash/postgres/fuzz/reach.h"

namespace walcrash::postgres {

// Several processes may share the folder. A file's name is the hash of its input.
class Corpus {
 public:
  // Makes the folder if it is missing. Throws Error for a script there that is not the fuzzer's.
  explicit Corpus(std::string folder);

  const std::string& folder() const { return folder_; }
  const std::vector<FuzzInput>& inputs() const { return inputs_; }

  // Keeps the input if it has reached something new, and returns whether.
  bool offer(const FuzzInput& input, const Reach& reach);
  // Saves a plain script in a sub-folder, and returns its path.
  std::string save(const std::string& kind, const FuzzInput& input) const;

 private:
  std::string folder_;
  std::vector<FuzzInput> inputs_;
  Reach reach_;
};

}  // namespace walcrash::postgres
