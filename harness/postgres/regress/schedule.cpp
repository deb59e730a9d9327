#include "walcrash/postgres/regress/schedule.h"

#include <algorithm>
#include <sstream>

#include <boost/algorithm/string/replace.hpp>
#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/cluster.h"

namespace walcrash::postgres {
namespace {

using Words = std::vector<std::string>;

constexpr int kMostExpectedOutputs = 10;

bool is_file(const std::string& path) {
  boost::system::error_code missing;
  return boost::filesystem::is_regular_file(path, missing);
}

Words words_in(std::string_view line) {
  std::istringstream stream{std::string(line.substr(0, line.find('#')))};
  return {std::istream_iterator<std::string>(stream), {}};
}

Words scheduled_in(const std::string& file) {
  Words names;
  const std::string text = read_file(file);
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const Words words = words_in(line);
    // `ignore` only says that a test's output may differ.
    if (words.empty() || words[0] == "ignore:") continue;
    if (words[0] != "test:") fail("{}:{}: a schedule's line starts with `test:`", file, number);
    names.insert(names.end(), words.begin() + 1, words.end());
  }
  return names;
}

// All that the Makefile assigns or adds to a variable, under whatever condition.
Words assigned_in(std::string makefile, std::string_view variable) {
  boost::replace_all(makefile, "\\\r\n", " ");
  boost::replace_all(makefile, "\\\n", " ");
  Words values;
  for (const std::string_view line : lines_of(makefile)) {
    const std::size_t equals = line.find('=');
    if (equals == std::string_view::npos ||
        trim(line.substr(0, std::min(equals, line.find_first_of("+:?")))) != variable) {
      continue;
    }
    std::ranges::copy(words_in(line.substr(equals + 1)), std::back_inserter(values));
  }
  return values;
}

void add_settings(const std::string& file, std::vector<std::string>& assignments) {
  const std::string text = read_file(file);
  for (const std::string_view line : lines_of(text)) {
    const std::string_view setting = trim(line.substr(0, line.find('#')));
    if (!setting.empty()) assignments.emplace_back(setting);
  }
}

void take_options(const std::string& makefile, Words options, Schedule& schedule) {
  while (!options.empty()) {
    std::string name = options.front();
    options.erase(options.begin());
    std::string value;
    if (const std::size_t equals = name.find('='); equals != std::string::npos) {
      value = name.substr(equals + 1);
      name.resize(equals);
    } else if (name != "--no-locale" && !options.empty()) {
      value = options.front();
      options.erase(options.begin());
    }
    if (name == "--load-extension") {
      schedule.extensions.push_back(value);
    } else if (name == "--dbname" && !value.starts_with('$')) {
      schedule.database = value;
    } else if (name == "--temp-config") {
      add_settings((schedule.folder / boost::filesystem::path(value).filename()).string(),
                   schedule.assignments);
    } else if (name != "--no-locale" && name != "--encoding" && name != "--dbname") {
      fail("{} gives pg_regress the option {}, which walcrash does not know", makefile, name);
    }
  }
}

Words names_in(Schedule& schedule) {
  if (const std::string file = schedule.folder + "/parallel_schedule"; is_file(file)) {
    schedule.database = "regression";
    return scheduled_in(file);
  }
  const std::string file = schedule.folder + "/Makefile";
  const std::string makefile = is_file(file) ? read_file(file) : "";
  schedule.database = "contrib_regression";
  take_options(file, assigned_in(makefile, "REGRESS_OPTS"), schedule);
  Words names = assigned_in(makefile, "REGRESS");
  for (const std::string& name : names) {
    if (name.starts_with('$')) fail("{} has {} in REGRESS, which only make can read", file, name);
  }
  return names;
}

// Up to version 14, a test that names a path is a template.
Sql sql_of(const std::string& folder, const std::string& name) {
  const std::string source = fmt::format("{}/input/{}.source", folder, name);
  if (!is_file(source)) {
    return {fmt::format("sql/{}.sql", name),
            read_sql(fmt::format("{}/sql/{}.sql", folder, name)).text};
  }
  return {fmt::format("input/{}.source", name), read_sql(source).text};
}

std::optional<std::size_t> errors_of(const std::string& folder, const std::string& name) {
  std::optional<std::size_t> most;
  for (int i = 0; i < kMostExpectedOutputs; ++i) {
    const std::string stem = i == 0 ? name : fmt::format("{}_{}", name, i);
    for (const std::string& file : {fmt::format("{}/expected/{}.out", folder, stem),
                                    fmt::format("{}/output/{}.source", folder, stem)}) {
      if (!is_file(file)) continue;
      const std::string text = read_file(file);
      const auto count = std::ranges::count_if(
          lines_of(text), [](std::string_view line) { return line.starts_with("ERROR:"); });
      most = std::max(most.value_or(0), static_cast<std::size_t>(count));
    }
  }
  return most;
}

}  // namespace

Schedule read_schedule(const std::string& folder) {
  Schedule schedule{.folder = boost::filesystem::absolute(folder).lexically_normal().string()};
  for (const std::string& name : names_in(schedule)) {
    if (std::ranges::count(schedule.tests, name, &Schedule::Test::name) > 0) continue;
    schedule.tests.push_back(
        {name, sql_of(schedule.folder, name), errors_of(schedule.folder, name)});
  }
  if (schedule.tests.empty()) {
    fail(
        "{} has no parallel_schedule, and no Makefile that sets REGRESS; give src/test/regress of "
        "PostgreSQL's source, or a module of contrib",
        folder);
  }
  return schedule;
}

}  // namespace walcrash::postgres
