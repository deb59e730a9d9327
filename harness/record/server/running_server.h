// One life of a server, under the tracer that also follows its client.
//
//   RunningServer running(server, host, directory, environment);
//   if (!running.await_ready()) ...     // trouble() says why
//   ... start the client with running.variables(), and follow it while there is no trouble() ...
//   running.stop();
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "walcrash/base/scratch.h"
#include "walcrash/record/server/free_port.h"
#include "walcrash/record/server/server.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash::record {

// The server is all the processes that descend from its command, so it may become a daemon.
class RunningServer {
 public:
  struct Host {
    tracer::Tracer* tracer = nullptr;
    const tracer::Filter* filter = nullptr;
    std::function<void()> step;  // handles the tracer's next stop; it throws to end a wait
    std::string scratch_parent;  // as for a ScratchDir
  };

  struct Trouble {
    std::string text;   // as in "the server exited with status 1 before it was ready"
    bool hung = false;  // its time ran out
    std::string log;    // the end of what it printed, and of what the last test of readiness did
  };

  // Starts it in `directory`, with `environment` on top of ours.
  RunningServer(Server server, Host host, std::string directory,
                std::vector<std::string> environment);
  RunningServer(const RunningServer&) = delete;
  RunningServer& operator=(const RunningServer&) = delete;
  // Kills every tracee, so that none is left to use the folder or the port.
  ~RunningServer() { host_.tracer->kill_all(); }

  // NAME=VALUE, which tell a client where the server is.
  const std::vector<std::string>& variables() const { return variables_; }
  // Starts a shell command in the server's directory, with its environment.
  const tracer::Program& start(const std::string& command, const Fd& output);

  bool await_ready();
  // Once it is ready, it is no trouble that it exits with 0: a client may have shut it down.
  const std::optional<Trouble>& trouble();
  // For a client that has failed. A dying server drops its connections before its end is reported,
  // so this waits a little unless the server is still ready.
  void await_death();
  // Sends the signal, and waits for the server to end.
  void stop();

  // Throws an Error if there is trouble.
  void require_no_trouble();

 private:
  bool runs() const { return host_.tracer->runs(*program_); }
  std::optional<int> bad_status() const;
  bool has_ended() const { return bad_status() || !runs(); }
  void wait(Deadline deadline);
  std::optional<int> test_readiness(Deadline deadline);
  void note(std::string text, bool hung = false);

  Server server_;
  Host host_;
  std::string directory_;
  FreePort port_;
  ScratchDir folder_;
  Fd log_;
  Fd ready_log_;  // of the last test, until one has passed
  std::vector<std::string> variables_;
  std::vector<std::string> environment_;
  const tracer::Program* program_ = nullptr;
  bool is_stopping_ = false;
  std::optional<Trouble> trouble_;
};

// Runs the shell command `client` beside the server, and records neither. `what` names it in
// errors. The server is stopped with SIGTERM. Throws Error unless both do well.
void run_with_server(Server server, const std::string& what, const std::string& client,
                     const std::string& directory, const std::vector<std::string>& environment,
                     Deadline deadline);

}  // namespace walcrash::record
