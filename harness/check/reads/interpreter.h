#pragma once

#include <optional>
#include <string>

namespace walcrash::check {

// The path that the kernel opens by itself to execute the regular file `program`: the one after #!,
// or an ELF file's loader.
std::optional<std::string> interpreter_of(const std::string& program);

}  // namespace walcrash::check
