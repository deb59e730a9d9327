#include "walcrash/scenario/replay.h"

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/scratch.h"
#include "walcrash/check/state/state_writer.h"
#include "walcrash/scenario/directory_under_test.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;

// Leaves either the whole state, or things as they were.
void write_into(const fs::path& directory, sim::View& state) {
  boost::system::error_code error;
  const bool made = fs::create_directories(directory, error);
  if (error) fail("cannot make {}: {}", directory.string(), error.message());
  if (!fs::is_empty(directory, error)) {
    fail("{} is not an empty directory; remove it, or name a new one", directory.string());
  }
  try {
    check::write_state(state, directory.string());
  } catch (...) {
    remove_tree(directory.string());
    if (!made) fs::create_directory(directory, error);
    throw;
  }
}

}  // namespace

Replayed replay(const sim::TracePtr& trace, const model::Model& model,
                const std::string& state_name, const std::string& directory) {
  const std::unique_ptr<sim::View> state = sim::named_state(trace, model, state_name);
  if (directory.empty()) fail("the directory's name is empty");
  require_outside(trace->recording.directory, directory, "the new directory");
  boost::system::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(directory), error);
  if (error) fail("cannot use {}: {}", directory, error.message());
  if (place.filename_is_dot()) place = place.parent_path();
  write_into(place, *state);

  Replayed replayed{place.string(), place.string() + ".marks", state->marks().size(),
                    state->exited()};
  std::string marks;
  for (const std::string& mark : state->marks()) marks += mark + "\n";
  write_file(replayed.marks_file, marks);
  return replayed;
}

}  // namespace walcrash::scenario
