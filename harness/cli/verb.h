// A verb: a subcommand of CLI11, with the forms of option that walcrash uses.
#pragma once

#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

namespace walcrash::cli {

class Verb : public CLI::App {
 public:
  // Called with each value given. Throws Error for a bad one.
  using Take = std::function<void(const std::string&)>;

  Verb(std::string name, std::string summary, std::string example);
  Verb& add_verb(std::string name, std::string summary, std::string example);

  // `names` is as in "--json" or "-o,--output", and `value` as in "FILE". A list makes it
  // repeatable.
  template <typename T>
  CLI::Option* option(std::string names, std::string value, std::string help, T& target) {
    CLI::Option* added = add_option(std::move(names), target, std::move(help));
    if (added->get_expected_max() == 1) added->take_last();
    // An empty value is most often a variable that was not set.
    if (added->nonpositional())
      added->check(
          [](const std::string& given) { return given.empty() ? "its value is empty" : ""; });
    // With extra arguments, CLI11 would take a value such as `[ -f a ]` apart.
    return added->type_name(std::move(value))->allow_extra_args(false);
  }
  CLI::Option* parsed_option(const std::string& names, std::string value, std::string help,
                             Take take);
  // One that names a file to write. A file that cannot be written is refused while parsing.
  CLI::Option* output(const std::string& names, std::string value, std::string help,
                      std::string& path);
  CLI::Option* flag(std::string names, std::string help, bool& target);

  // A required positional argument.
  std::string& argument(std::string name, std::string help);
  // All the remaining ones. Those named WORKLOAD are all that follows `--`, word for word.
  CLI::Option* arguments(std::string name, std::string help, std::vector<std::string>& target);

  // Refuses each of `others` beside the option `name`, which would leave it unused. `reason` is as
  // in "runs nothing".
  void exclude(std::string name, std::vector<std::string> others, std::string reason) {
    exclusions_.push_back({std::move(name), std::move(others), std::move(reason)});
  }

  // Makes a value that lives as long as the verb, for its options to fill.
  template <typename T, typename... Args>
  T& keep(Args&&... args) {
    auto value = std::make_shared<T>(std::forward<Args>(args)...);
    kept_.push_back(value);
    return *value;
  }

  // Hands the options' values to the verb that `words` name, and returns that verb; or prints the
  // help or the version, and returns null. Throws Error for a mistake.
  const Verb* choose(std::vector<std::string> words);

  const std::string& example() const { return example_; }
  bool writes(const CLI::Option* option) const { return outputs_.contains(option); }

  // Called once the verb is known, even if there is a mistake in its options.
  std::function<void()> on_chosen;
  std::function<int()> run;  // returns the exit code; empty if it has verbs of its own

 private:
  struct Exclusion {
    std::string name;
    std::vector<std::string> others;
    std::string reason;
  };

  void refuse_excluded() const;

  std::string example_;
  std::vector<Exclusion> exclusions_;
  std::set<const CLI::Option*> outputs_;
  std::vector<std::shared_ptr<void>> kept_;
};

CLI::Option* repeatable(CLI::Option* option);

// A validator that leaves the help as it is.
inline CLI::Validator within(std::uint64_t least, std::uint64_t most) {
  return CLI::Range(least, most).description("");
}

// As in "FILE"; empty for a flag.
std::string value_name(const CLI::Option* option);
// The option's help, and whether it is repeatable or required.
std::string help_of(const CLI::Option* option);

}  // namespace walcrash::cli
