// One input of the fuzzer: options and SQL, a step a line.
#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace walcrash::postgres {

struct FuzzStep {
  std::string text;
  std::string facts;  // what it needs, makes and drops; see steps.txt

  bool is_option() const { return text.starts_with("--") && !text.starts_with("-- "); }
  bool operator==(const FuzzStep&) const = default;
};

using FuzzInput = std::vector<FuzzStep>;

// What the steps so far have made, if each succeeded.
class Facts {
 public:
  // `version` is the server's major one.
  explicit Facts(unsigned version);

  // Returns false, and changes nothing, if the step needs what does not hold.
  bool take(const FuzzStep& step);
  bool holds(const std::string& fact) const { return now_.contains(fact); }

 private:
  std::set<std::string> now_;
  std::set<std::string> before_transaction_;
};

// Without the steps whose needs are not met.
FuzzInput valid_part(const FuzzInput& input, unsigned version);

// The words of its options, as for the command line.
std::vector<std::string> options_of(const FuzzInput& input);

// A script for --sql, in which the options are comments. With the facts it can be read back.
std::string script_of(const FuzzInput& input, bool with_facts = false);
FuzzInput input_in(std::string_view script);

// Drops ever shorter stretches of steps, until `fails` holds for no input with one step less.
FuzzInput shrunk(FuzzInput input, unsigned version,
                 const std::function<bool(const FuzzInput&)>& fails);

}  // namespace walcrash::postgres
