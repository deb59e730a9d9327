#include "walcrash/postgres/script.h"

#include <algorithm>
#include <array>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/embedded.h"
#include "walcrash/base/file.h"
#include "walcrash/base/text.h"
#include "walcrash/base/toml.h"
#include "walcrash/postgres/cluster.h"

namespace walcrash::postgres {

std::span<const EmbeddedFile> scenario_files();

namespace {

namespace fs = boost::filesystem;

constexpr std::string_view kPrefix = "-- walcrash:";
constexpr std::string_view kDivider = "record";

// The scenarios about the WAL are the quickest, and come first. The rest follow by name.
constexpr std::array<std::string_view, 7> kFirst{
    "commits", "segments", "recycle", "recycle-race", "twophase", "twophase-file", "receivewal"};

// psql joins a quoted word with what follows it.
std::string with_folder(std::string_view line, const std::string& folder) {
  for (const std::string_view command : {"\\ir ", "\\include_relative "}) {
    if (!trim(line).starts_with(command)) continue;
    const std::string_view file = trim(trim(line).substr(command.size()));
    if (file.find_first_of("/:") == 0 || file.starts_with("'/")) break;
    return fmt::format("\\i {}{}", quoted_setting(folder + "/"), file);
  }
  return std::string(line);
}

void take_header(const TomlValue& header, Script& script) {
  header.allow_keys({"cover", "model", "set", "ignore", "standby", "receivewal", "separate_wal",
                     "keep_wal", "lock_file", "shut_down", "go_on", "shows", "racer", "tool",
                     "since"});
  for (const auto& [key, flag] : {std::pair{"standby", &script.standby},
                                  {"receivewal", &script.receivewal},
                                  {"separate_wal", &script.separate_wal},
                                  {"keep_wal", &script.keep_wal},
                                  {"lock_file", &script.lock_file},
                                  {"shut_down", &script.shut_down},
                                  {"go_on", &script.go_on}}) {
    if (const auto value = header.find(key)) *flag = value->boolean();
  }
  if (const auto cover = header.find("cover")) {
    const std::vector<std::string> rungs{"plug", "edges", "all"};
    script.cover = static_cast<result::Rung>(cover->one_of(rungs) + 1);
  }
  if (const auto tool = header.find("tool")) {
    const std::vector<std::string> tools{"initdb",       "pg_basebackup", "pg_dump",
                                         "pg_checksums", "pg_rewind",     "archive"};
    script.tool = tools[tool->one_of(tools)];
  }
  if (const auto since = header.find("since"))
    script.since = static_cast<unsigned>(std::clamp(since->number(), 0.0, 1000.0));
  if (const auto model = header.find("model")) script.model = model->text();
  if (const auto ignore = header.find("ignore")) {
    std::ranges::copy(ignore->texts(), std::back_inserter(script.ignore));
  }
  if (const auto racer = header.find("racer")) script.evidence.racer = racer->text();
  if (const auto shows = header.find("shows")) {
    for (const TomlValue& sight : shows->members()) {
      script.evidence.sights.push_back({sight.key(), sight.texts()});
      if (sight.texts().empty()) sight.reject("list at least one call");
    }
  }
  if (const auto set = header.find("set")) {
    for (const TomlValue& setting : set->one_or_list()) {
      const std::string& assignment = setting.text();
      try {
        configuration_line(assignment);
        script.assignments.push_back(assignment);
      } catch (const Error& error) {
        setting.reject("{}", error.what());
      }
    }
  }
}

void add_part(const Sql& sql, Script& script) {
  script.name += (script.parts.empty() ? "" : "+") + fs::path(sql.file).stem().string();
  Script::Part& part = script.parts.emplace_back(Script::Part{{sql.file}, {sql.file}});
  std::string header;
  bool in_header = true;
  bool divided = false;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(sql.text)) {
    ++number;
    part.recorded.text += fmt::format("{}\n", line);
    const bool ours = trim(line).starts_with(kPrefix);
    const std::string_view rest = ours ? trim(trim(line).substr(kPrefix.size())) : "";
    in_header =
        in_header && rest != kDivider && (trim(line).empty() || trim(line).starts_with("--"));
    if (in_header) {
      header += fmt::format("{}\n", rest);
    } else if (rest == kDivider && !std::exchange(divided, true)) {
      part.setup.text = std::exchange(part.recorded.text, std::string(number, '\n'));
    } else if (ours) {
      fail("{}:{}: only one `{} {}` may follow the first statement; the header goes before that",
           sql.file, number, kPrefix, kDivider);
    }
  }
  take_header(TomlValue::parse(header, sql.file), script);
}

}  // namespace

Sql read_sql(const std::string& path) {
  const std::string saved = read_file(path);
  if (saved.find('\0') != std::string::npos) {
    fail("{} holds a NUL byte; save it as UTF-8, or dump the database as plain SQL", path);
  }
  const std::string folder = fs::absolute(path).parent_path().string();
  Sql sql{.file = path};
  for (const std::string_view line : lines_of(saved)) sql.text += with_folder(line, folder) + "\n";
  return sql;
}

std::string Script::text() const {
  std::string all;
  for (const Part& part : parts) all += part.setup.text + part.recorded.text;
  return all;
}

Script parse_script(const std::vector<Sql>& files) {
  Script script;
  for (const Sql& sql : files) add_part(sql, script);
  return script;
}

std::vector<Script> built_in_scripts() {
  std::vector<Script> scripts;
  for (const EmbeddedFile& file : scenario_files()) {
    scripts.push_back(parse_script({Sql{std::string(file.name), std::string(file.text)}}));
  }
  std::ranges::stable_sort(
      scripts, {}, [](const Script& script) { return std::ranges::find(kFirst, script.name); });
  return scripts;
}

}  // namespace walcrash::postgres
