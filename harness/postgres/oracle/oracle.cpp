#include "walcrash/postgres/oracle/oracle.h"

#include <unistd.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>

#include "walcrash/base/file.h"
#include "walcrash/postgres/promise.h"
#include "walcrash/trace/describe.h"

namespace walcrash::postgres {
namespace {

using Kind = DigestLine::Kind;
using Sentences = std::vector<std::string>;

constexpr std::string_view kIntact = "the state with nothing lost";
constexpr std::string_view kLiveServer = "the live server";

// What the oracle needs of a trace. Events are counted from 0.
struct Timeline {
  struct Step {
    Promise promise;
    std::size_t event = 0;
    std::optional<LiveReading> reading;
    // So many events have made all that this promise and those before it hold the server to.
    std::size_t floor = 0;

    // Whether that is all that has happened.
    bool is_firm() const { return promise.flushed && !promise.beside_others; }
  };
  // A change after which recovery may give other contents.
  struct Turn {
    std::size_t event = 0;
    trace::Range wal{0, 0};  // empty unless it is a write of WAL
  };

  explicit Timeline(const trace::Trace& trace) : events(trace.events.size()) {
    std::size_t event = 0;
    const auto disturbs = [&](const trace::Event& one) { return is_disturbance(trace, one); };
    const auto exits = [](const trace::Event& one) {
      return std::holds_alternative<trace::Exit>(one.action);
    };
    may_be_cut_off =
        std::ranges::any_of(trace.events, disturbs) || std::ranges::none_of(trace.events, exits);
    const auto descriptions = trace::describe_all(trace);
    for (const trace::Description& call : descriptions) {
      const trace::Action& action = trace.events[id_at<trace::EventId>(event)].action;
      const bool of_wal = call.path.starts_with("pg_wal/0");
      if (const auto* mark = std::get_if<trace::Mark>(&action)) {
        add_mark(trace.payloads->text(mark->text), event);
      } else if (const auto* sync = std::get_if<trace::Sync>(&action)) {
        if (of_wal) wal_flushes.push_back(event);
        std::erase_if(unsynced_wal, [&](const auto& write) {
          return write.second == sync->inode && write.first < index_of(sync->began);
        });
        if (call.path == "postmaster.pid" && lock_file_synced == 0) lock_file_synced = event;
      } else if (const auto* write = std::get_if<trace::Write>(&action);
                 write != nullptr && of_wal) {
        turns.push_back({event, {write->offset, write->offset + write->data.size}});
        unsynced_wal.emplace(event, write->inode);
      } else if (call.kind == "rename" || call.path == "global/pg_control") {
        turns.push_back({event});
      }
      ++event;
    }
  }

  void add_mark(std::string_view mark, std::size_t event) {
    if (std::optional<Promise> promise = promise_in(mark)) {
      Step step = steps.empty() ? Step() : steps.back();
      // The server's own last promises have nothing new to read.
      if (!promise->text.starts_with("[server]")) step.reading.reset();
      step.promise = std::move(*promise);
      step.event = event;
      // WAL that is not synced yet may hold the commit of a statement that is still running.
      if (step.is_firm() || (step.promise.flushed && unsynced_wal.empty())) {
        step.floor = event + 1;
      } else if (step.promise.flushed) {
        step.floor = std::max(step.floor, unsynced_wal.begin()->first);
      }
      const std::string& text = step.promise.text;
      if (text == kShutDown ||
          (step.is_firm() && is_checkpoint(text.substr(text.find(": ") + 1)))) {
        wal_flushes.push_back(event);
      }
      steps.push_back(std::move(step));
    } else if (std::optional<LiveReading> reading = reading_in(mark); reading && !steps.empty()) {
      steps.back().reading = std::move(reading);
    }
  }

  // How many promises were made in so many events.
  std::size_t promises_in(std::size_t count) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(steps, count, {}, &Step::event) -
                                    steps.begin());
  }
  // The most promises, up to so many, of which the last is firm.
  std::size_t flushed_of(std::size_t promises) const {
    while (promises > 0 && !steps[promises - 1].is_firm()) --promises;
    return promises;
  }
  // The two ends of the stretch in which so many promises have been made, as counts of events.
  std::size_t start_of(std::size_t promises) const {
    return promises == 0 ? 0 : steps[promises - 1].event + 1;
  }
  std::size_t end_of(std::size_t promises) const {
    return promises < steps.size() ? steps[promises].event : events;
  }

  std::size_t events = 0;
  std::size_t lock_file_synced = 0;
  std::vector<Step> steps;
  std::vector<Turn> turns;
  std::vector<std::size_t> wal_flushes;  // its syncs, and the promises that stand for one
  std::map<std::size_t, trace::InodeId> unsynced_wal;  // writes, by event; only while it is made
  bool may_be_cut_off = false;  // the last statement may have committed without a promise
};

Sentences operator+(Sentences a, const Sentences& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Sentences contents_differences(const Log& actual, const Log& expected) {
  const Kinds kinds{Kind::kExact, Kind::kSchema, Kind::kShared, Kind::kUnlogged,
                    Kind::kUnloggedSequence};
  Sentences found = differences(actual.found, expected.found, kinds, kIntact);
  if (!found.empty()) return found;
  found = differences(actual.finished, expected.finished, {Kind::kExact, Kind::kSchema}, kIntact);
  for (std::string& sentence : found) sentence.insert(0, "after COMMIT PREPARED, ");
  return found;
}

Sentences durable_differences(const Digest& actual, const Digest& live) {
  return differences(actual, live, {Kind::kExact, Kind::kSchema, Kind::kShared}, kLiveServer);
}

// These have files and syncs of their own, and so no order with the WAL.
Sentences local_differences(const Log& actual, const Log& expected) {
  return differences(actual.found, expected.found, {Kind::kLocal}, kIntact);
}

Sentences sequence_differences(const Log& actual, const Log& expected) {
  return stray_sequences(actual.found, expected.found, Leeway::kBehind, kIntact);
}

Sentences origin_differences(const Log& actual, const Log& expected) {
  return differences(actual.found, expected.found, {Kind::kOrigin}, kIntact);
}

class Oracle {
 public:
  Oracle(std::shared_ptr<Digests> digests, OracleOptions options)
      : digests_(std::move(digests)), options_(std::move(options)) {}

  std::optional<std::string> objection(const search::Trial& trial) {
    std::call_once(once_, [&] { timeline_ = std::make_unique<Timeline>(*trial.trace); });
    if (!trial.observation) {
      const bool elsewhere = !options_.lock_file && trial.events <= timeline_->lock_file_synced;
      return elsewhere ? std::nullopt : std::optional<std::string>("");
    }
    const bool live = options_.recording == Recording::kLive;
    Sentences wrong = live ? Sentences() : against_intact(trial, *trial.observation);
    if (!wrong.empty())
      return listing(wrong, "the recovered cluster differs from what was promised");
    wrong = live ? against_live(trial, *trial.observation)
                 : against_last_reading(trial, *trial.observation);
    if (wrong.empty()) return std::nullopt;
    return listing(wrong, "the recovered cluster differs from the live server");
  }

 private:
  Sentences against_intact(const search::Trial& trial, std::uint64_t observation) const {
    const Timeline& timeline = *timeline_;
    const std::size_t promises = timeline.promises_in(trial.events);
    std::vector<std::uint64_t> ends;
    for (const std::size_t events : {timeline.start_of(promises), timeline.end_of(promises)}) {
      const std::optional<std::uint64_t> end = trial.intact(events, std::nullopt);
      if (end == observation) return {};
      if (end) ends.push_back(*end);
    }
    const Log actual = digests_->at(observation);
    // How it differs from the nearer end, unless it agrees with a state since `since` events.
    const auto unexplained = [&](auto compare, std::optional<std::size_t> since) {
      std::optional<Sentences> fewest;
      for (const std::uint64_t end : ends) {
        Sentences found = compare(actual, digests_->at(end));
        if (!fewest || found.size() < fewest->size()) fewest = std::move(found);
      }
      const auto agrees = [&](std::uint64_t other) {
        return compare(actual, digests_->at(other)).empty();
      };
      // Where both ends fail, those are the findings.
      if (!fewest || fewest->empty() || (since && passes_through(trial, *since, agrees)))
        return Sentences();
      return *fewest;
    };

    const std::size_t flushed = timeline.start_of(timeline.flushed_of(promises));
    const bool cut_off = promises == timeline.steps.size() && timeline.may_be_cut_off;
    const bool loose =
        flushed < timeline.start_of(promises) || cut_off ||
        (promises < timeline.steps.size() && timeline.steps[promises].promise.several_commits);
    // Sequences and origins move outside transactions, so only a flush of the WAL holds them.
    const auto flush = std::ranges::lower_bound(timeline.wal_flushes, flushed);
    const std::size_t held = flush == timeline.wal_flushes.begin() ? 0 : *(flush - 1);
    const auto since = [&](std::size_t events) {
      return loose ? std::optional(events) : std::nullopt;
    };
    return unexplained(contents_differences,
                       since(promises == 0 ? 0 : timeline.steps[promises - 1].floor)) +
           unexplained(local_differences, since(flushed)) +
           unexplained(sequence_differences, held) + unexplained(origin_differences, held);
  }

  // Whether a state with nothing reordered agrees, from the crash back to `since` events.
  bool passes_through(const search::Trial& trial, std::size_t since,
                      const std::function<bool(std::uint64_t)>& agrees) const {
    std::optional<std::uint64_t> last;
    const auto tries = [&](std::size_t events, std::optional<std::uint64_t> cut) {
      const std::optional<std::uint64_t> seen = trial.intact(events, cut);
      return seen && std::exchange(last, seen) != seen && agrees(*seen);
    };
    for (auto turn = timeline_->turns.rbegin(); turn != timeline_->turns.rend(); ++turn) {
      if (turn->event >= trial.events) continue;
      if (turn->event < since) break;
      if (tries(turn->event + 1, std::nullopt)) return true;
      for (std::uint64_t cut = turn->wal.end; cut > turn->wal.begin + 1;) {
        cut = (cut - 1) / trial.tear * trial.tear;
        if (tries(turn->event + 1, cut)) return true;
      }
    }
    return tries(since, std::nullopt);
  }

  Sentences against_live(const search::Trial& trial, std::uint64_t observation) const {
    const Timeline& timeline = *timeline_;
    const std::size_t promises = timeline.promises_in(trial.events);
    const Log actual = digests_->at(observation);
    if (promises == 0 || actual.found.empty()) return {};
    // The workload may have exited in the midst of a statement.
    if (trial.events == timeline.events &&
        !timeline.steps.back().promise.text.starts_with("[server]")) {
      return {};
    }
    const std::size_t flushed = timeline.flushed_of(promises);
    Sentences newest;
    for (std::size_t made = promises; made >= std::max<std::size_t>(flushed, 1); --made) {
      const Timeline::Step& step = timeline.steps[made - 1];
      const Sentences found =
          live_differences(actual.found, step, made == promises && made == flushed);
      // The live server was not read between a statement's commits.
      if (found.empty() || (made > flushed && step.promise.several_commits)) return {};
      if (made == promises) newest = found;
    }
    return newest;
  }

  // A run with a gate reads the live server once, when nothing more has changed since its last
  // promise.
  Sentences against_last_reading(const search::Trial& trial, std::uint64_t observation) const {
    const std::vector<Timeline::Step>& steps = timeline_->steps;
    if (steps.empty() || trial.events <= steps.back().event || !steps.back().is_firm()) return {};
    const std::optional<Digest> live = live_digest(steps.back());
    return live ? durable_differences(digests_->at(observation).found, *live) : Sentences();
  }

  // An injected fault may have hit the reading.
  std::optional<Digest> live_digest(const Timeline::Step& step) const {
    const std::string path = step.reading ? options_.home + "/" + step.reading->file : "";
    if (!step.reading || ::access(path.c_str(), F_OK) != 0) return std::nullopt;
    return parse_log(read_file(path)).found;
  }

  Sentences live_differences(const Digest& actual, const Timeline::Step& step, bool durable) const {
    const std::optional<Digest> reading = live_digest(step);
    if (!reading) return {};
    const Digest& live = *reading;
    Sentences found = durable_differences(actual, live);
    const bool clean = step.promise.text == kShutDown;
    if (clean || (durable && step.reading->holds_sequences)) {
      found = found + stray_sequences(actual, live, Leeway::kAhead, kLiveServer);
    }
    if (options_.standby) return found;

    if (durable) found = found + differences(actual, live, {Kind::kLocal}, kLiveServer);
    if (clean) {
      return found + differences(actual, live,
                                 {Kind::kUnlogged, Kind::kUnloggedSequence, Kind::kOrigin},
                                 kLiveServer);
    }
    for (const auto& [object, line] : actual) {
      if (line.kind == Kind::kUnlogged && line.value != "0 rows") {
        found.push_back(object + " is unlogged, and still has " + line.value);
      }
    }
    return found;
  }

  std::shared_ptr<Digests> digests_;
  OracleOptions options_;
  std::once_flag once_;
  std::unique_ptr<Timeline> timeline_;
};

}  // namespace

search::Checks with_oracle(search::Checks commands, const std::shared_ptr<Digests>& digests,
                           const OracleOptions& options) {
  commands.names = {"recovery"};
  commands.make_checker = [make = commands.make_checker, digests, options] {
    return digest_checker(make(), digests, options.recording);
  };
  commands.oracle = [oracle = std::make_shared<Oracle>(digests, options)](
                        const search::Trial& trial) { return oracle->objection(trial); };
  return commands;
}

}  // namespace walcrash::postgres
