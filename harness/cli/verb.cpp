#include "walcrash/cli/verb.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/clashes.h"
#include "walcrash/cli/terminal.h"

namespace walcrash::cli {
namespace {

constexpr std::size_t kHelpColumn = 32;

// Shows an option as its names and its value, without CLI11's counts.
class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() {
    column_width(kHelpColumn);
    label("SUBCOMMAND", "VERB");
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return value_name(option).empty() ? "" : " " + value_name(option);
  }
  std::string make_option_desc(const CLI::Option* option) const override { return help_of(option); }
};

// Throws Error for a word that `verb` could not place.
void refuse_extras(const CLI::App& verb) {
  for (std::string word : verb.remaining()) {
    std::erase(word, '\0');
    if (word == "--") continue;
    std::vector<std::string> known;
    if (word.starts_with('-') && word.size() > 1) {
      for (const CLI::Option* option : verb.get_options()) {
        if (option->nonpositional()) known.push_back(option->get_name());
      }
      fail("unknown option {}; the nearest is {}{}", word,
           nearest(word.substr(0, word.find('=')), known),
           verb.get_option_no_throw("WORKLOAD") != nullptr
               ? ". If it is the workload's, put -- before the workload"
               : "");
    }
    for (const CLI::App* child : verb.get_subcommands({})) known.push_back(child->get_name());
    if (known.empty()) fail("unexpected argument '{}'", word);
    fail("unknown verb '{}'; the nearest is '{}'", word, nearest(word, known));
  }
}

void tell_of_replaced_values(const CLI::App& verb) {
  for (const CLI::Option* option : verb.get_options()) {
    const CLI::results_t& values = option->results();
    if (option->get_expected_max() > 1 ||
        std::ranges::adjacent_find(values, std::not_equal_to()) == values.end())
      continue;
    complain(fmt::format("{} takes one value, so only the last counts: {}", option->get_name(),
                         values.back()));
  }
}

// CLI11 reads `[a,b]` as a list, and so would split the checker `[ -e a ] || [ -e b ]`. A zero
// byte, which no argument can hold, hides the last bracket from it until the value is stored.
constexpr std::string_view kHiddenBracket{"]\0", 2};

std::string without_hiding(std::string word) {
  if (word.ends_with(kHiddenBracket)) word.pop_back();
  return word;
}

void hide_brackets(CLI::App& program, std::vector<std::string>& words) {
  for (std::string& word : words) {
    if (word.ends_with(']')) word.push_back('\0');
  }
  for (std::vector<CLI::App*> waiting{&program}; !waiting.empty();) {
    CLI::App* verb = waiting.back();
    waiting.pop_back();
    for (CLI::Option* option : verb->get_options()) option->transform(without_hiding);
    std::ranges::copy(verb->get_subcommands({}), std::back_inserter(waiting));
  }
}

// Takes the workload out of `words`. Returns how many it has.
std::size_t hand_over_workload(CLI::App& program, std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end()) return 0;
  for (CLI::App* verb : program.get_subcommands({})) {
    CLI::Option* workload = verb->get_option_no_throw("WORKLOAD");
    if (verb->get_name() != words.front() || workload == nullptr) continue;
    workload->allow_extra_args(false)->add_result(std::vector(dashes + 1, words.end()));
    words.erase(dashes, words.end());
    return workload->count();
  }
  return 0;
}

}  // namespace

Verb::Verb(std::string name, std::string summary, std::string example)
    : CLI::App(std::move(summary), std::move(name)), example_(std::move(example)) {
  formatter(std::make_shared<HelpFormatter>());
  group("Verbs")->footer("Example:\n  " + example_)->require_subcommand(0, 1)->allow_extras();
  set_help_flag("-h,--help", "Print this help");
}

Verb& Verb::add_verb(std::string name, std::string summary, std::string example) {
  const auto verb = std::make_shared<Verb>(std::move(name), std::move(summary), std::move(example));
  add_subcommand(verb);
  return *verb;
}

CLI::Option* Verb::parsed_option(const std::string& names, std::string value, std::string help,
                                 Take take) {
  const auto take_each = [name = std::string(split(names, ',').back()),
                          take = std::move(take)](const CLI::results_t& values) {
    try {
      std::ranges::for_each(values, take);
    } catch (const Error& error) {
      if (std::string_view(error.what()).starts_with(name)) throw;
      fail("{}: {}", name, error.what());
    }
    return true;
  };
  return add_option(names, take_each, std::move(help))->type_name(std::move(value))->take_all();
}

CLI::Option* Verb::output(const std::string& names, std::string value, std::string help,
                          std::string& path) {
  CLI::Option* added =
      parsed_option(names, std::move(value), std::move(help), [&path](const std::string& given) {
        const OutputFile probe(given);
        path = given;
      });
  outputs_.insert(added);
  return added;
}

CLI::Option* Verb::flag(std::string names, std::string help, bool& target) {
  return add_flag(std::move(names), target, std::move(help))->disable_flag_override();
}

std::string& Verb::argument(std::string name, std::string help) {
  auto& value = keep<std::string>();
  option(std::move(name), "", std::move(help), value)->required();
  return value;
}

CLI::Option* Verb::arguments(std::string name, std::string help, std::vector<std::string>& target) {
  return option(std::move(name), "", std::move(help), target)->allow_extra_args();
}

const Verb* Verb::choose(std::vector<std::string> words) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.insert(std::ranges::find(words, "--"), "--help");
  }
  hide_brackets(*this, words);
  const std::size_t handed = hand_over_workload(*this, words);
  std::ranges::reverse(words);  // as CLI11 wants them

  std::optional<std::string> mistake;
  try {
    parse(words);
  } catch (const CLI::CallForVersion& version) {
    print(std::string(version.what()) + "\n");
    return nullptr;
  } catch (const CLI::Success&) {
    print(help());
    return nullptr;
  } catch (const std::runtime_error& error) {
    mistake = error.what();
  }

  std::vector<const Verb*> path{this};
  std::string command = get_name();
  while (!path.back()->get_subcommands().empty()) {
    path.push_back(dynamic_cast<const Verb*>(path.back()->get_subcommands().front()));
    command += " " + path.back()->get_name();
  }
  if (path.back()->on_chosen) path.back()->on_chosen();
  try {
    // A misspelled option comes first, since it may be why another is missing.
    for (const Verb* verb : path) refuse_extras(*verb);
    if (mistake) fail("{}", *mistake);
    if (handed > 0 && path.back()->count("WORKLOAD") > handed) {
      fail("unexpected argument '{}'", path.back()->get_option("WORKLOAD")->results().at(handed));
    }
    if (!path.back()->run) fail("a verb is required");
    path.back()->refuse_excluded();
    refuse_clashes(*path.back());
  } catch (const Error& error) {
    fail("{} (see `{} --help`)", error.what(), command);
  }
  tell_of_replaced_values(*path.back());
  return path.back();
}

void Verb::refuse_excluded() const {
  for (const auto& [name, others, reason] : exclusions_) {
    for (const std::string& other : others) {
      if (count(name) > 0 && count(other) > 0)
        fail("{} {}, so it takes no {}", name, reason, other);
    }
  }
}

CLI::Option* repeatable(CLI::Option* option) {
  return option->expected(1, -1);
}

std::string value_name(const CLI::Option* option) {
  return option->get_items_expected_max() == 0 ? "" : option->get_type_name();
}

std::string help_of(const CLI::Option* option) {
  if (!option->nonpositional()) return option->get_description();
  return option->get_description() + (option->get_expected_max() > 1 ? "; repeatable" : "") +
         (option->get_required() ? "; required" : "");
}

}  // namespace walcrash::cli
