// The seam on a real directory.
#pragma once

#include <memory>
#include <string>

#include "walcrash/sim/fs.h"

namespace walcrash::sim {

// Marks go to standard output, unbuffered. Throws Error if the directory cannot be opened.
std::unique_ptr<Fs> disk_fs(const std::string& directory);

}  // namespace walcrash::sim
