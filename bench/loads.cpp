// The loads of the benchmarks that no ordinary program gives.
//
//     bench_loads pwrites FILE COUNT BYTES SYNC_EVERY   appends distinct data; 0 never syncs
//     bench_loads stops COMMAND...                      stops it at each write, and does no more
//     bench_loads listing RENAMES POINTS JOBS           prints the checker runs and the seconds

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <string>
#include <vector>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/hash.h"
#include "walcrash/explore/in_process.h"
#include "walcrash/explore/prover.h"
#include "walcrash/tracer/tracer.h"

namespace walcrash {
namespace {

void pwrites(const std::string& path, std::uint64_t count, std::size_t bytes,
             std::uint64_t sync_every) {
  const Fd file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  std::string data(bytes, '\0');
  for (std::size_t i = 0; i < bytes; ++i) data[i] = static_cast<char>(hash_mix(0, i));
  for (std::uint64_t i = 1; i <= count; ++i) {
    std::memcpy(data.data(), &i, std::min(sizeof i, bytes));
    write_at(file.get(), (i - 1) * bytes, data, path);
    if (sync_every > 0 && i % sync_every == 0 && ::fdatasync(file.get()) != 0) {
      fail_errno("cannot sync {}", path);
    }
  }
}

void stops(std::vector<std::string> command) {
  const tracer::Filter writes([](const tracer::Call& call) {
    return call.op == tracer::Op::kWrite ? tracer::Trap::always() : tracer::Trap::never();
  });
  tracer::Tracer tracer({.command = std::move(command)}, writes);
  while (const auto stop = tracer.next()) {
    if (stop->kind == tracer::Stop::Kind::kEntry) tracer.resume(stop->tracee);
  }
  if (tracer.status() != 0) fail("the command failed");
}

// A check that lists the directory tells every subset of the renames apart, so each class is a run.
// The renames are in flight at `points` crash points, of which all but one find the answers known.
void listing(std::uint64_t renames, std::uint64_t points, unsigned jobs) {
  const auto name = [](std::string_view age, std::uint64_t i) {
    return fmt::format("{}{}", age, i);
  };
  const sim::TracePtr trace = explore::record_in_process(
      [&](sim::Fs& fs) {
        for (std::uint64_t i = 0; i < renames; ++i) fs.open(name("old", i), O_WRONLY | O_CREAT);
      },
      [&](sim::Fs& fs) {
        for (std::uint64_t i = 0; i < renames; ++i) fs.rename(name("old", i), name("new", i));
        for (std::uint64_t i = 1; i < points; ++i) fs.mark("renamed");
        fs.fsync(static_cast<int>(fs.open(".", O_RDONLY)));
      });
  const auto all_there = [&](sim::Fs& fs, explore::Promises& /*promises*/) -> explore::Complaint {
    std::vector<std::string> names;
    fs.list(".", names);
    if (names.size() == renames) return std::nullopt;
    return "a file is missing";
  };
  const result::Result result =
      explore::Prover(trace, explore::in_process_checks({{"listing", all_there}}))
          .prove(model::load("linux"), {.sector = 4096, .jobs = jobs});
  if (result.verdict != result::Verdict::kProved) fail("the renames were not proved");
  fmt::print("{} {}\n", result.checker_runs, result.seconds);
}

}  // namespace
}  // namespace walcrash

int main(int argc, char** argv) try {
  const std::vector<std::string> args(argv + 1, argv + argc);
  const auto number = [&](std::size_t i) { return std::stoull(args.at(i)); };
  if (args.at(0) == "pwrites") {
    walcrash::pwrites(args.at(1), number(2), number(3), number(4));
  } else if (args.at(0) == "stops") {
    walcrash::stops({args.begin() + 1, args.end()});
  } else {
    walcrash::listing(number(1), number(2), static_cast<unsigned>(number(3)));
  }
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "bench_loads: {}\n", error.what());
  return 2;
}
