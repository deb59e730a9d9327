#include "walcrash/scenario/commands.h"

#include <algorithm>

#include <boost/filesystem/operations.hpp>
#include <fmt/ranges.h>

#include "walcrash/base/file.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/paths.h"
#include "walcrash/base/text.h"
#include "walcrash/model/syntax.h"

namespace walcrash::scenario {
namespace {

// The value of --model that gives the model of this name.
std::string model_argument(const std::string& name, const Settings& settings) {
  const std::vector<std::string> builtin = model::builtin_names();
  for (const std::string& argument : settings.models) {
    if (argument == "all" || std::ranges::count(builtin, argument) > 0) continue;
    const model::Model model = model::load(argument);
    if (model.name != name) continue;
    if (settings.keep.empty()) return boost::filesystem::absolute(argument).string();
    const std::string text = model::file_text(model);
    std::string file = fmt::format("model-{:012x}.toml", hash_bytes(text) >> 16U);
    write_file(settings.keep + "/" + file, text);
    return file;
  }
  return name;
}

// None where options cannot give the checker.
std::optional<std::vector<std::string>> checker_options(const Settings& settings) {
  const check::Commands& commands = settings.commands;
  if (settings.adapt_checks || (commands.items && !settings.has("--each"))) return std::nullopt;
  std::vector<std::string> words;
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {option, value});
  };
  for (const std::string& check : commands.checks) add("--check", check);
  if (words.empty() && !commands.observe) return std::nullopt;
  add("--observe", commands.observe.value_or(""));
  if (commands.allow_rollback) words.emplace_back("--allow-rollback");
  add("--server", settings.recording.server.command);
  add("--ready", settings.recording.server.ready);
  add("--user", settings.user);
  if (settings.search.sector) add("--sector", std::to_string(*settings.search.sector));
  for (const auto& [option, value] : settings.given) {
    if (option == "--each") add("--each", boost::filesystem::absolute(value).string());
    if (option == "--stop-signal" || option.ends_with("-timeout")) add(option.data(), value);
  }
  return words;
}

std::string confirm_command(const std::string& trace, const std::string& model,
                            const result::Finding& finding, const Settings& settings) {
  const std::vector<conform::Filesystem> real = conform::filesystems();
  const std::string filesystem =
      std::ranges::count(real, model, &conform::Filesystem::name) > 0 ? model : "ext4";
  const auto options = checker_options(settings);
  if (!options) return "the same command as root, with --confirm " + filesystem;
  std::vector<std::string> words = settings.commands.environment;
  if (!words.empty()) words.insert(words.begin(), "env");
  words.insert(words.end(), {"walcrash", "confirm", trace, "--fs", filesystem, "--model", model,
                             "--finding", finding.fingerprint});
  words.insert(words.end(), options->begin(), options->end());
  std::ranges::transform(words, words.begin(), shell_quote);
  return fmt::to_string(fmt::join(words, " "));
}

}  // namespace

void add_commands(result::Result& result, const std::string& trace_file, const Settings& settings) {
  if (result.violations.empty()) return;
  const std::string trace =
      settings.keep.empty() ? boost::filesystem::absolute(trace_file).string() : trace_file;
  const std::string model = model_argument(result.model, settings);
  const auto holds_us = [](const std::string& directory) { return lies_under(directory, "."); };
  const bool in_the_way =
      settings.keep.empty() && std::ranges::any_of(settings.recording.directories, holds_us);
  for (result::Finding& finding : result.violations) {
    const std::uint64_t tag = hash_bytes(trace + model + finding.state) >> 40U;
    finding.replay = fmt::format("walcrash replay {} --model {} --state {} {}crash-{:06x}",
                                 shell_quote(trace), shell_quote(model), shell_quote(finding.state),
                                 in_the_way ? "\"${TMPDIR:-/tmp}\"/" : "", tag);
    // A real disk is crashed only once.
    if (finding.confirmation || finding.cause.starts_with(result::kInRecovery)) continue;
    finding.confirm = confirm_command(trace, model, finding, settings);
  }
}

}  // namespace walcrash::scenario
