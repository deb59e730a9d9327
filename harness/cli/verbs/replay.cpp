#include <boost/filesystem/operations.hpp>

#include "walcrash/base/error.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/text.h"
#include "walcrash/check/state/state_writer.h"
#include "walcrash/cli/options.h"
#include "walcrash/cli/terminal.h"
#include "walcrash/cli/traces.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/scenario/placement.h"

namespace walcrash::cli {
namespace {

namespace fs = boost::filesystem;

struct ReplayRequest {
  std::shared_ptr<const std::string> trace;
  std::shared_ptr<const std::string> directory;
  std::string model = "linux";
  std::string state;
};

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

int replay(const ReplayRequest& request) {
  const sim::TracePtr trace = load_trace(*request.trace);
  const std::unique_ptr<sim::View> state =
      sim::named_state(trace, model::load(request.model), request.state);

  if (request.directory->empty()) fail("the directory's name is empty");
  scenario::require_outside(trace->recording.directory, *request.directory, "the new directory");
  boost::system::error_code error;
  fs::path directory = fs::weakly_canonical(fs::absolute(*request.directory), error);
  if (error) fail("cannot use {}: {}", *request.directory, error.message());
  if (directory.filename_is_dot()) directory = directory.parent_path();
  write_into(directory, *state);

  const std::string marks_path = directory.string() + ".marks";
  std::string marks;
  for (const std::string& mark : state->marks()) marks += mark + "\n";
  write_file(marks_path, marks);

  const std::string place = printable(shell_quote(directory.string()));
  print(fmt::format(
      "The crash state is in {0}, after {1}. To run a checker there:\n"
      "  cd {0} && export WALCRASH_DIR=\"$PWD\" WALCRASH_MARKS={2} WALCRASH_EXITED={3}\n",
      place, counted(state->marks().size(), "mark"), printable(shell_quote(marks_path)),
      state->exited() ? 1 : 0));
  return 0;
}

}  // namespace

Verb replay_verb() {
  Verb verb{
      .name = "replay",
      .summary = "Write a finding's crash state into a directory, to debug in",
      .example = "walcrash replay replace.trace --state STATE crashed    # as a finding prints it",
  };
  const auto request = std::make_shared<ReplayRequest>();
  request->trace = add_argument(verb, "TRACE", "The trace that the finding is of");
  request->directory =
      add_argument(verb, "DIR", "A new or empty directory; the marks go to DIR.marks");
  verb.options.push_back({
      .names = "--model",
      .value = "MODEL",
      .help = "The finding's model (default: linux)",
      .take = [request](const std::string& name) { request->model = name; },
  });
  verb.options.push_back({
      .names = "--state",
      .value = "STATE",
      .help = "The finding's state",
      .take = [request](const std::string& name) { request->state = name; },
      .required = true,
  });
  verb.run = [=] { return replay(*request); };
  return verb;
}

}  // namespace walcrash::cli
