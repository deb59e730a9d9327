// usage: walcrash_describe manual|completion TEMPLATE OUTPUT
//
// Fills the template's %GENERATED% from the verbs' declarations, so that neither the manual page
// nor the completion can drift from the program.
#include <cstdio>
#include <functional>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/model/model.h"

namespace walcrash::cli {
namespace {

constexpr std::string_view kPlaceholder = "%GENERATED%";

using Describe = std::function<std::string(const std::string& command, const Verb& verb)>;

// Joins the descriptions of `verb` and of all the verbs under it.
std::string describe_all(const std::string& command, const Verb& verb, const Describe& describe) {
  std::string out = describe(command, verb);
  for (const CLI::App* child : verb.get_subcommands({})) {
    out += describe_all(command + " " + child->get_name(), dynamic_cast<const Verb&>(*child),
                        describe);
  }
  return out;
}

// Keeps hyphens and quotes as they must be typed, and lets no line start a request.
std::string roff(std::string_view text) {
  std::string out = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\': out += "\\e"; break;
      case '-': out += "\\-"; break;
      case '\'': out += "\\(aq"; break;
      case '`': out += "\\(ga"; break;
      case '\n': out += "\n\\&"; break;
      default: out += c;
    }
  }
  return out;
}

std::string manual_entry(const CLI::Option* option) {
  if (!option->nonpositional()) {
    return fmt::format(".TP\n\\fI{}\\fR{}\n{}.\n", roff(option->get_name()),
                       option->get_expected_max() > 1 ? "..." : "", roff(help_of(option)));
  }
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff(option->get_name(false, true)),
                     roff(value_name(option)), roff(help_of(option)));
}

std::string manual_section(const std::string& command, const Verb& verb) {
  if (!verb.run) return {};
  std::string out = fmt::format(".SS \"{}\"\n{}.\n", roff(command), roff(verb.get_description()));
  out += fmt::format(".PP\n.RS 4\n.EX\n{}\n.EE\n.RE\n", roff(verb.example()));
  for (const CLI::Option* option : verb.get_options()) {
    if (option != verb.get_help_ptr()) out += manual_entry(option);
  }
  return out;
}

std::string completion_words(const std::string& command, const Verb& verb) {
  std::vector<std::string> verbs;
  for (const CLI::App* child : verb.get_subcommands({})) verbs.push_back(child->get_name());
  std::vector<std::string> options;
  for (const CLI::Option* option : verb.get_options()) {
    if (option->nonpositional()) options.push_back(option->get_name());
  }
  return fmt::format("\n  verbs[{0}]={1}\n  options[{0}]={2}", shell_quote(command),
                     shell_quote(fmt::to_string(fmt::join(verbs, " "))),
                     shell_quote(fmt::to_string(fmt::join(options, " "))));
}

std::string generated(std::string_view kind) {
  const std::unique_ptr<Verb> program = make_program();
  if (kind == "manual")
    return std::string(trim(describe_all("walcrash", *program, manual_section)));
  return "\n  models=" + shell_quote(fmt::to_string(fmt::join(model::builtin_names(), " "))) +
         describe_all("walcrash", *program, completion_words);
}

void fill(const std::vector<std::string>& arguments) {
  if (arguments.size() != 3) fail("usage: walcrash_describe manual|completion TEMPLATE OUTPUT");
  std::string text = read_file(arguments[1]);
  const std::size_t place = text.find(kPlaceholder);
  if (place == std::string::npos) fail("{} has no {}", arguments[1], kPlaceholder);
  write_file(arguments[2], text.replace(place, kPlaceholder.size(), generated(arguments[0])));
}

}  // namespace
}  // namespace walcrash::cli

int main(int argc, char** argv) {
  try {
    walcrash::cli::fill({argv + 1, argv + argc});
    return 0;
  } catch (const walcrash::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 2;
  }
}
