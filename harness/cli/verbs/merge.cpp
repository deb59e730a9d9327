#include <fmt/core.h>

#include "walcrash/base/text.h"
#include "walcrash/cli/outputs.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/report/shards.h"

namespace walcrash::cli {
namespace {

constexpr std::size_t kLargestReport = std::size_t{64} << 20U;

// The matrix, and in full only what was not as expected.
std::string summary(const report::Merged& merged, std::size_t shards) {
  std::string out = report::text(report::matrix(merged.results, ""), Outputs::style());
  std::size_t passed = 0;
  for (const report::TestCase& test : merged.judgement->cases) {
    if (test.outcome == report::TestCase::Outcome::kPassed) {
      ++passed;
      continue;
    }
    out += fmt::format("\n{}: {}\n", printable(test.name), printable(test.message));
    for (const std::string_view line : lines_of(test.detail)) out += printable(line) + "\n";
  }
  return out + fmt::format("\n{} of {} as expected, in {}\n", passed,
                           merged.judgement->cases.size(), counted(shards, "shard"));
}

int merge(const std::vector<std::string>& files, Outputs& outputs) {
  std::vector<report::NamedReport> reports;
  for (const std::string& file : files) {
    reports.push_back({file, report::Json::parse(read_file(file, kLargestReport), file)});
  }
  const report::Merged merged = report::merge(reports);
  if (!merged.judgement) return outputs.conclude(merged.results);
  outputs.write(merged.results, {.json = merged.document, .cases = merged.judgement->cases});
  outputs.print(summary(merged, files.size()));
  return merged.judgement->exit_code;
}

}  // namespace

Verb merge_verb() {
  Verb verb{
      .name = "merge",
      .summary = "Give the verdict of all the shards that --shard made",
      .example = "walcrash merge shard-*.json --json all.json",
  };
  const auto files = std::make_shared<std::vector<std::string>>();
  verb.options.push_back({
      .names = "REPORT",
      .help = "The --json file of each shard",
      .take = [files](const std::string& file) { files->push_back(file); },
      .arity = Option::Arity::kMany,
      .required = true,
  });
  const auto outputs = Outputs::add_to(verb);
  verb.run = [=] { return merge(*files, *outputs); };
  return verb;
}

}  // namespace walcrash::cli
