// Scratch space under $TMPDIR that removes itself.
#pragma once

#include <string>
#include <string_view>

#include "walcrash/base/file.h"

namespace walcrash {

// Removes a file or a tree, whatever its modes, and follows no link. False if something is left.
bool remove_tree(const std::string& path);

// A file without a name, which the kernel frees when it is closed. `parent` is as below.
Fd scratch_file(const std::string& parent = {});

// A private directory, removed with all that is in it.
class ScratchDir {
 public:
  // `purpose` becomes part of its name. `parent` defaults to $TMPDIR, or else /tmp.
  explicit ScratchDir(std::string_view purpose, const std::string& parent = {});
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir() { remove_tree(path_); }

  // Absolute, and free of links.
  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }

 private:
  std::string path_;
};

}  // namespace walcrash
