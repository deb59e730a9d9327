#include "walcrash/scenario/replay.h"

#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/scratch.h"
#include "walcrash/check/state/state_writer.h"
#include "walcrash/record/server/free_port.h"
#include "walcrash/scenario/directory_under_test.h"

namespace walcrash::scenario {
namespace {

namespace fs = boost::filesystem;

void make_private(const fs::path& directory) {
  boost::system::error_code error;
  fs::permissions(directory, fs::remove_perms | fs::group_all | fs::others_all, error);
  if (error) fail("cannot keep others out of {}: {}", directory.string(), error.message());
}

// The user did not name this file, so it may only hold what a replay of the same trace put there.
void require_marks_or_nothing(const std::string& path, const trace::Trace& trace) {
  boost::system::error_code error;
  const fs::file_status status = fs::symlink_status(path, error);
  if (!fs::exists(status)) return;
  std::string all;
  for (const trace::Event& event : trace.events) {
    if (const auto* mark = std::get_if<trace::Mark>(&event.action))
      all += trace.payloads->text(mark->text) + "\n";
  }
  if (!fs::is_regular_file(status) || fs::file_size(path, error) > all.size() ||
      !all.starts_with(read_file(path))) {
    fail(
        "the marks would overwrite {}, which is not from this trace; remove it, or name another "
        "directory",
        path);
  }
}

// Leaves either the whole state, or things as they were.
check::Layout write_into(const fs::path& directory, sim::View& state) {
  boost::system::error_code error;
  const bool made = fs::create_directories(directory, error);
  if (error) fail("cannot make {}: {}", directory.string(), error.message());
  if (!fs::is_empty(directory, error)) {
    fail("{} is not an empty directory; remove it, or name a new one", directory.string());
  }
  try {
    make_private(directory);
    check::Layout layout = check::write_state(state, directory.string());
    make_private(directory);  // it was given the recorded mode
    if (!state.trace().recording.stand_ins.empty()) make_private(directory.string() + ".links");
    return layout;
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
  require_outside(trace->recording.directories(), directory, "the new directory");
  boost::system::error_code error;
  fs::path place = fs::weakly_canonical(fs::absolute(directory), error);
  if (error) fail("cannot use {}: {}", directory, error.message());
  if (place.filename_is_dot()) place = place.parent_path();
  Replayed replayed{.marks_file = place.string() + ".marks",
                    .marks = state->marks().size(),
                    .exited = state->exited(),
                    .server = trace->recording.server};
  if (!replayed.server.empty()) replayed.port = record::FreePort().number();
  require_marks_or_nothing(replayed.marks_file, *trace);
  const check::Layout layout = write_into(place, *state);
  replayed.directory = layout.directories().front();
  replayed.variables = layout.variables();
  replayed.variables.erase(replayed.variables.begin());

  OutputFile marks(replayed.marks_file);
  marks.make_private();
  for (const std::string& mark : state->marks()) marks.write(mark + "\n");
  marks.commit();
  return replayed;
}

}  // namespace walcrash::scenario
