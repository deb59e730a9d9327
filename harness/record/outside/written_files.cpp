#include "walcrash/record/outside/written_files.h"

#include <algorithm>
#include <array>

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/text.h"
#include "walcrash/trace/paths.h"

namespace walcrash::record {
namespace {

constexpr std::size_t kMostPaths = 1'000'000;

// What the kernel and the runtimes of languages keep for themselves.
constexpr std::array kNoData{"/proc", "/sys", "__pycache__", ".cache", "hsperfdata_*", "*.gcda"};

std::string path_of(const tracer::Handle& file) {
  boost::system::error_code error;
  return boost::filesystem::read_symlink(file.link(), error).string();
}

bool is_left_out(const trace::Recording& recording, const std::string& path) {
  for (std::string part = path; part != "/"; part = trace::lexical_path(part, "..")) {
    if (std::ranges::any_of(kNoData, [&](const char* glob) { return glob_matches(glob, part); }) ||
        trace::ignores(recording, part)) {
      return true;
    }
  }
  return trace::root_holding(recording, path).has_value();
}

// Neither a scratch file that is gone, nor an empty lock file, nor a program that was built.
bool tells_of_the_run(const std::string& path, bool existed) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0) return existed;
  return S_ISREG(status.st_mode) && (status.st_mode & S_IXUSR) == 0 &&
         (existed || status.st_size > 0);
}

// The files under test that were written, and have a name outside too.
std::vector<std::string> linked_elsewhere(const trace::Builder& builder) {
  std::set<trace::InodeId> written;
  for (const trace::Event& event : builder.trace().events) {
    if (const auto* write = std::get_if<trace::Write>(&event.action)) written.insert(write->inode);
    if (const auto* cut = std::get_if<trace::Truncate>(&event.action)) written.insert(cut->inode);
  }
  std::vector<std::string> paths;
  for (const trace::InodeId inode : written) {
    const std::size_t names = builder.tree().node(inode).names.size();
    std::string path = trace::real_path(builder, inode);
    struct stat status{};
    if (names > 0 && ::lstat(path.c_str(), &status) == 0 && status.st_nlink > names) {
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

}  // namespace

void WrittenFiles::wrote(const tracer::Handle& file) {
  if (S_ISREG(file.status.st_mode) && file.status.st_nlink > 0 &&
      written_.insert(file.id()).second) {
    add(path_of(file), true);
  }
}

void WrittenFiles::renamed(const tracer::Resolved& place) {
  if (!place.directory || (place.file && !S_ISREG(place.file.status.st_mode))) return;
  add(trace::lexical_path(path_of(place.directory), place.name), static_cast<bool>(place.file));
}

void WrittenFiles::add(const std::string& path, bool existed) {
  if (path.starts_with('/') && paths_.size() < kMostPaths) paths_.try_emplace(path, existed);
}

void WrittenFiles::report(trace::Builder& builder) const {
  trace::Recording& recording = builder.trace().recording;
  recording.written_outside = linked_elsewhere(builder);
  for (const auto& [path, existed] : paths_) {
    if (tells_of_the_run(path, existed) && !is_left_out(recording, path)) {
      recording.written_outside.push_back(path);
    }
  }
}

}  // namespace walcrash::record
