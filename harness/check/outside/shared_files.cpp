#include "walcrash/check/outside/shared_files.h"

#include <algorithm>

#include <boost/filesystem/path.hpp>

namespace walcrash::check {
namespace {

bool bears_on(const std::string& changed, const std::set<std::string>& used) {
  const auto below = used.lower_bound(changed + "/");
  return used.contains(changed) || (below != used.end() && below->starts_with(changed + "/")) ||
         used.contains(boost::filesystem::path(changed).parent_path().string() + "/");
}

}  // namespace

SharedFiles::Turn::Turn(SharedFiles& files, bool watched) : files_(&files) {
  std::unique_lock lock(files.mutex_);
  const bool alone = files.one_at_a_time_ || (!watched && files.any_change_);
  lock.unlock();
  if (alone) {
    alone_ = std::unique_lock(files.floor_);
  } else {
    among_others_ = std::shared_lock(files.floor_);
  }
  lock.lock();
  for (const Turn* other : files.turns_) {
    others_changes_.insert(other->own_changes_.begin(), other->own_changes_.end());
  }
  files.turns_.insert(this);
}

SharedFiles::Turn::~Turn() {
  const std::lock_guard lock(files_->mutex_);
  files_->turns_.erase(this);
}

void SharedFiles::Turn::change(const std::string& path) {
  const std::lock_guard lock(files_->mutex_);
  files_->any_change_ = true;
  own_changes_.insert(path);
  for (Turn* other : files_->turns_) {
    if (other != this) other->others_changes_.insert(path);
  }
}

bool SharedFiles::Turn::is_spoilt(const std::set<std::string>& used) {
  const std::lock_guard lock(files_->mutex_);
  const bool spoilt = std::ranges::any_of(
      others_changes_, [&](const std::string& changed) { return bears_on(changed, used); });
  files_->one_at_a_time_ |= spoilt;
  return spoilt;
}

}  // namespace walcrash::check
