#include "walcrash/check/state/state_writer.h"

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/check/state/state_directory.h"

namespace walcrash::check {

Layout write_state(sim::View& state, const std::string& directory) {
  boost::system::error_code error;
  const auto real = boost::filesystem::canonical(directory, error);
  if (error) fail("cannot write a crash state into {}: {}", directory, error.message());
  Layout layout(state.trace().recording, real.string(), real.string() + ".links");
  const StateDirectory written(state, layout);
  layout.make_stand_ins();
  return layout;
}

}  // namespace walcrash::check
