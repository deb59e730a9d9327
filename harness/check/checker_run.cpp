#include "walcrash/check/checker_run.h"

#include <algorithm>

#include "walcrash/base/process.h"

namespace walcrash::check {
namespace {

class SpoiltRun : public std::exception {};

void follow_next_stop(const CheckerRun& run, tracer::Tracer& tracer, Deadline deadline) {
  const tracer::Stop stop = tracer.next().value_or(tracer::Stop{});
  if (stop.kind == tracer::Stop::Kind::kEntry) {
    StoppedCall call(tracer, stop);
    run.watcher->follow(call);
    call.release();
  } else if (stop.kind == tracer::Stop::Kind::kGone) {
    run.watcher->forget(stop.tracee);
  } else if (deadline.passed()) {
    throw search::OutOfTime();
  } else if (run.is_spoilt()) {
    throw SpoiltRun();
  }
}

}  // namespace

RunEnd CheckerRun::follow(tracer::Launch launch, Deadline deadline) const try {
  tracer::Tracer tracer(deadline);
  const auto step = [&] { follow_next_stop(*this, tracer, deadline); };
  // The tracer's own deadline ends a call that never returns.
  const auto allow = [&](double seconds) {
    const Deadline timeout = Deadline::after(seconds);
    tracer.set_deadline(deadline.or_sooner(timeout));
    return timeout;
  };
  const double for_server = 2 * commands->server.timeout() + 10;

  std::optional<record::RunningServer> server;
  if (commands->server) {
    allow(for_server);
    server.emplace(commands->server,
                   record::RunningServer::Host{&tracer, filter, step, scratch_parent},
                   launch.working_directory, launch.environment);
    std::ranges::copy(server->variables(), std::back_inserter(launch.environment));
  }
  RunEnd end;
  if (!server || server->await_ready()) {
    const Deadline timeout = allow(commands->timeout_seconds);
    const tracer::Program& checker = tracer.start(launch, *filter);
    forbid_core_files(checker.root);
    while (!checker.status && !timeout.passed() && !(server && server->trouble())) step();
    end.status = checker.status;
    tracer.kill(checker);
  }
  if (server) {
    allow(for_server);
    if (end.status.value_or(0) != 0) server->await_death();
    server->stop();
    end.server = server->trouble();
  }
  tracer.kill_all();
  end.is_cut_off = end.server ? end.server->hung : !end.status;
  if (end.is_cut_off && deadline.passed()) throw search::OutOfTime();
  return end;
} catch (const SpoiltRun&) {
  return {.is_cut_off = true};
}

}  // namespace walcrash::check
