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
  for (const Verb& child : verb.verbs) {
    out += describe_all(command + " " + child.name, child, describe);
  }
  return out;
}

bool is_positional(const Option& option) {
  return !option.names.starts_with('-');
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

std::string manual_entry(const Option& option) {
  const bool many = option.arity == Option::Arity::kMany;
  if (is_positional(option)) {
    return fmt::format(".TP\n\\fI{}\\fR{}\n{}.\n", roff(option.names), many ? "..." : "",
                       roff(option.help));
  }
  return fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}{}{}.\n", roff(option.names),
                     roff(option.value), roff(option.help), many ? "; repeatable" : "",
                     option.required ? "; required" : "");
}

std::string manual_section(const std::string& command, const Verb& verb) {
  if (!verb.run) return {};
  std::string out = fmt::format(".SS \"{}\"\n{}.\n", roff(command), roff(verb.summary));
  out += fmt::format(".PP\n.RS 4\n.EX\n{}\n.EE\n.RE\n", roff(verb.example));
  for (const Option& option : verb.options) out += manual_entry(option);
  return out;
}

std::string completion_words(const std::string& command, const Verb& verb) {
  std::vector<std::string> verbs;
  for (const Verb& child : verb.verbs) verbs.push_back(child.name);
  std::vector<std::string> options{"--help"};
  if (command == verb.name) options.emplace_back("--version");
  for (const Option& option : verb.options) {
    if (!is_positional(option)) options.emplace_back(split(option.names, ',').back());
  }
  return fmt::format("\n  verbs[{0}]={1}\n  options[{0}]={2}", shell_quote(command),
                     shell_quote(fmt::to_string(fmt::join(verbs, " "))),
                     shell_quote(fmt::to_string(fmt::join(options, " "))));
}

std::string generated(std::string_view kind) {
  const Verb all = program();
  if (kind == "manual") return std::string(trim(describe_all(all.name, all, manual_section)));
  return "\n  models=" + shell_quote(fmt::to_string(fmt::join(model::builtin_names(), " "))) +
         describe_all(all.name, all, completion_words);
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
