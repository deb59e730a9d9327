#pragma once

#include <string>
#include <vector>

#include "walcrash/base/file.h"

namespace walcrash::conform {

// Whether this process may mount `type`; if not, errno says why.
bool can_mount(const std::string& type);

// Mounts a filesystem at no path, and returns its top, as if opened with O_PATH. Nobody else can
// reach it, and the kernel unmounts it when its last descriptor is closed, even by SIGKILL. An
// option is "key=value" or "flag". On failure there is no descriptor, and errno says why.
Fd mount_detached(const std::string& type, const std::vector<std::string>& options);

}  // namespace walcrash::conform
