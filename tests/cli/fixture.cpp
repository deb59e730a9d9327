#include "cli/fixture.h"

#include <unistd.h>

#include <array>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"

namespace walcrash::test {

const report::Json& Report::finding() const {
  for (const report::Json& result : results()) {
    if (!result.at("violations").empty()) return result.at("violations").front();
  }
  fail("there is no finding in:\n{}", out);
}

std::string Report::lost() const {
  std::vector<std::string> texts;
  for (const report::Json& loss : finding().at("lost")) {
    texts.push_back(loss.at("call").at("text").get<std::string>());
  }
  return fmt::to_string(fmt::join(texts, "; "));
}

Report Cli::expect(int status, std::string_view verb, std::string_view arguments) const {
  Report report{sh(fmt::format("rm -f r.json; walcrash {} --json r.json {}", verb, arguments))};
  INFO("walcrash " << verb << " " << arguments << "\n" << report.out << report.err);
  REQUIRE(report.status == status);
  CHECK(must("ls -A \"$TMPDIR\"").empty());
  if (status == kError) {
    CHECK_FALSE(exists("r.json"));
    return report;
  }
  report.json = report::Json::parse(read("r.json"));
  constexpr std::array kVerdicts{"proved", "violation", "", "bounded"};
  CHECK(report.json.at("verdict").get<std::string>() == kVerdicts.at(status));
  return report;
}

Report Cli::run(int status, std::string_view options, std::string_view script) const {
  return expect(status, "run", fmt::format("--dir d {} {}", options, workload(script)));
}

void Cli::record(std::string_view script) const {
  must("walcrash record --dir d -o trace " + workload(script));
}

bool Cli::exists(std::string_view name) const {
  return ::access(path(name).c_str(), F_OK) == 0;
}

std::string workload(std::string_view script) {
  return "-- sh -c " + shell_quote(fmt::format("cd d || exit; {}", script));
}

}  // namespace walcrash::test
