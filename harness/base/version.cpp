#include "walcrash/base/version.h"

namespace walcrash {

std::string_view version() {
  return WALCRASH_VERSION;
}

}  // namespace walcrash
