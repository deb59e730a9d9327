#include "walcrash/cli/outputs.h"

#include <list>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/version.h"
#include "walcrash/cli/clashes.h"
#include "walcrash/report/html.h"
#include "walcrash/scenario/directory_under_test.h"

namespace walcrash::cli {

Outputs::Outputs(Verb& verb) : verb_(&verb), title_("walcrash " + verb.get_name()) {
  const CLI::Option* json = verb.output("--json", "FILE", "Write the results as JSON", json_);
  verb.on_chosen = [this, &verb, json] {
    if (!json->empty() && !clash_of(verb, json)) remove_earlier_shard(json->results().back());
  };
  verb.output("--html", "FILE", "Write the results as one self-contained page", html_);
  verb.output("--junit", "FILE", "Write the results as JUnit XML", junit_);
}

void Outputs::remove_earlier_shard(const std::string& path) {
  boost::system::error_code error;
  if (!boost::filesystem::is_regular_file(path, error)) return;
  try {
    shard_of(report::load_report(path));
  } catch (const Error&) {
    return;  // it is no such report
  }
  json_file_.emplace(path).remove_replaced();
}

std::string Outputs::class_name() const {
  // These change from night to night, and the test stays the same.
  constexpr std::array<std::string_view, 5> kIncidental{"--jobs", "--time-limit", "--keep",
                                                        "--corpus", "--seed"};
  std::uint64_t digest = 0;
  for (const CLI::Option* option : verb_->get_options()) {
    const std::string name = option->get_name();
    if (verb_->writes(option) || std::ranges::count(kIncidental, name) > 0) continue;
    for (const std::string& value : option->results())
      digest = hash_bytes(value, hash_bytes(name, digest));
  }
  return fmt::format("{} {:08x}", title_, digest >> 32U);
}

void Outputs::keep_out_of(std::span<const std::string> directories) const {
  if (!json_.empty()) scenario::require_outside(directories, json_, "--json");
  if (!html_.empty()) scenario::require_outside(directories, html_, "--html");
  if (!junit_.empty()) scenario::require_outside(directories, junit_, "--junit");
}

void Outputs::watch(explore::Options& options) {
  options.progress = [this](const explore::Progress& progress) { progress_.show(progress); };
  options.announce = [this](std::string_view sentence) {
    progress_.clear();
    complain(sentence);
  };
}

std::function<void(std::string_view)> Outputs::progress() {
  return [this](std::string_view text) { progress_.show(text); };
}

scenario::Listener Outputs::listener(const result::Sharding& sharding) {
  return {
      .starts =
          [this](const scenario::Scenario& scenario) {
            progress_.show("recording " + scenario.name);
          },
      .ended =
          [this, sharding](const scenario::Outcome& outcome) {
            print(report::status_line(outcome, style(), sharding));
          },
  };
}

void Outputs::print(std::string_view text) {
  progress_.clear();
  cli::print(text);
}

int Outputs::deliver(const report::Report& report) {
  progress_.clear();
  std::list<OutputFile> files;
  if (!json_.empty() && !json_file_) json_file_.emplace(json_);
  if (json_file_) {
    report::Json json = report.json;
    json["walcrash"] = version();
    json_file_->write(report::file_text(json));
  }
  if (!html_.empty())
    files.emplace_back(html_).write(report::html(title_, report.results, report.grids));
  if (!junit_.empty())
    files.emplace_back(junit_).write(report::junit(title_, class_name(), report.cases));
  throw_if_interrupted();
  for (OutputFile& file : files) file.commit();
  if (json_file_) json_file_->commit();
  for (const std::string& error : report.errors) complain(error);
  print(report.text);
  return report.exit_code;
}

}  // namespace walcrash::cli
