#include "walcrash/check/state/state_writer.h"

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/check/state/state_directory.h"

namespace walcrash::check {

void write_state(sim::View& state, const std::string& directory) {
  boost::system::error_code error;
  const auto real = boost::filesystem::canonical(directory, error);
  if (error) fail("cannot write a crash state into {}: {}", directory, error.message());
  const StateDirectory written(state, real.string());
}

}  // namespace walcrash::check
