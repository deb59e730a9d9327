#include "walcrash/report/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include "walcrash/base/text.h"
#include "walcrash/report/json.h"

namespace walcrash::report {

// Each line is a report of one scenario.
Journal::Journal(std::string path)
    : path_(std::move(path)), file_(open_file(path_, O_WRONLY | O_CREAT | O_APPEND, 0600)) {
  const std::string text = read_file(path_);
  for (const std::string_view line : lines_of(text)) {
    // A crash may have torn it.
    if (!Json::accept(line)) continue;
    auto results = std::get<std::vector<result::Result>>(parse_report(line, path_).results);
    const std::string name = results.at(0).name;
    passed_[name] = std::move(results);
  }
}

const std::vector<result::Result>* Journal::find(const std::string& scenario) const {
  const auto found = passed_.find(scenario);
  return found == passed_.end() ? nullptr : &found->second;
}

void Journal::add(const result::ScenarioResult& scenario) {
  if (result::worst(scenario.results) > result::Verdict::kCovered) return;
  const Json report = Json::parse(file_text(json(scenario.results)));
  write_all(file_.get(), "\n" + report.dump() + "\n", path_);
}

void Journal::remove() const {
  ::unlink(path_.c_str());
}

}  // namespace walcrash::report
