#include "walcrash/check/outside/missing_programs.h"

#include <sys/wait.h>

#include <algorithm>

#include <boost/filesystem/path.hpp>

#include "walcrash/base/process.h"
#include "walcrash/base/text.h"

namespace walcrash::check {
namespace {

using boost::filesystem::path;

constexpr int kNotFound = 127;
constexpr std::size_t kComplaintBytes = 16384;

// As in "sh: 1: NAME: not found", or "No such file or directory: 'NAME'".
bool complains(std::string_view text, const std::string& name) {
  return std::ranges::any_of(lines_of(text), [&](std::string_view line) {
    const auto has = [&](const std::string& part) { return line.find(part) != line.npos; };
    return (has("not found") || has("No such file") || has("Permission denied")) &&
           (has(" " + name + ":") || has("/" + name + ":") || has(name + "'") || has(name + "’") ||
            has(name + "\""));
  });
}

}  // namespace

MissingPrograms::MissingPrograms(std::span<const std::string> settings) : settings_(settings) {
  const std::string folders = search_path(settings);
  for (const std::string_view folder : split(folders, ':')) folders_.emplace(folder);
}

void MissingPrograms::note_lookup(const std::string& looked_up) {
  const path whole(looked_up);
  if (whole.is_absolute() && folders_.contains(whole.parent_path().string())) {
    sought_.try_emplace(whole.filename().string());
  }
}

void MissingPrograms::note_absent(const std::string& program) {
  sought_[path(program).filename().string()] = true;
}

void MissingPrograms::note_started(const std::string& program) {
  sought_.erase(path(program).filename().string());
}

void MissingPrograms::note_complaint(std::string_view text) {
  complaints_ += text;
  if (complaints_.size() > 2 * kComplaintBytes) {
    complaints_.erase(0, complaints_.size() - kComplaintBytes);
  }
}

std::vector<std::string> MissingPrograms::suspects(const search::Answer& answer,
                                                   int wait_status) const {
  const bool not_found = WIFEXITED(wait_status) && WEXITSTATUS(wait_status) == kNotFound;
  std::vector<std::string> names;
  for (const auto& [name, absent] : sought_) {
    // A checker that silences the complaint and passes has done without the program.
    // In another language than English, only the status tells.
    const bool blamed = complains(answer.output, name) ||
                        (not_found && complaints_.find(name + ":") != std::string::npos) ||
                        (!answer.ok && complains(complaints_, name));
    if (blamed && (absent || !find_program(name, settings_))) names.push_back(name);
  }
  constexpr std::string_view kLoader = "error while loading shared libraries: ";
  for (std::string_view line : lines_of(answer.ok ? answer.output : complaints_)) {
    const std::size_t at = line.find(kLoader);
    if (at == std::string_view::npos || !line.ends_with("No such file or directory")) continue;
    line.remove_prefix(at + kLoader.size());
    names.emplace_back(line.substr(0, line.find(':')));
  }
  return names;
}

}  // namespace walcrash::check
