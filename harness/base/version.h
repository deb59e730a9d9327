#pragma once

#include <string_view>

namespace walcrash {

// As in "0.2.0".
std::string_view version();

}  // namespace walcrash
