// A copy of a directory that a program cannot tell from the original, but by inode numbers and the
// times of the last change of status.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace walcrash {

// Makes the empty directory `to` like `from`, itself included: every kind of file, with its holes,
// hard links, mode, owner, times and extended attributes. It follows no link below the top.
//
// Returns the paths, under `from`, whose owner or group the caller may not give to a file; their
// copies are the caller's. Throws Error for all else that it cannot copy.
std::vector<std::string> copy_exactly(
    const std::string& from, const std::string& to,
    const std::function<bool(const std::string& relative_path)>& leave_out = {});

}  // namespace walcrash
