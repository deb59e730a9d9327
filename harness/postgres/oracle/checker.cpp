#include "walcrash/postgres/oracle/checker.h"

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/base/hash.h"
#include "walcrash/base/scratch.h"
#include "walcrash/base/text.h"
#include "walcrash/postgres/promise.h"

namespace walcrash::postgres {
namespace {

using Kind = DigestLine::Kind;

bool is_fatal(const std::string& line) {
  return line.starts_with("FATAL:") || line.starts_with("PANIC:");
}

// The servers' messages, up to the one that ended the check. That one is part of a finding's
// identity, so the routine ones, which differ from state to state, are left out beside it.
std::string output_of(const std::vector<std::string>& messages) {
  const auto fatal = std::ranges::find_if(messages, is_fatal);
  std::string output;
  for (auto line = messages.begin(); line != messages.end(); ++line) {
    const bool is_context = line->starts_with('\t') || line->starts_with("CONTEXT:") ||
                            line->starts_with("HINT:") || line->starts_with("QUERY:");
    const bool is_routine = line->starts_with("LOG:") && fatal != messages.end();
    if (line > fatal ? line->starts_with("DETAIL:") : !is_context && !is_routine) {
      output += *line + "\n";
    }
  }
  return output;
}

class DigestChecker final : public search::Checker {
 public:
  DigestChecker(std::unique_ptr<search::Checker> commands, std::shared_ptr<Digests> digests,
                Recording recording)
      : commands_(std::move(commands)), digests_(std::move(digests)), recording_(recording) {}

  search::Answer run(std::size_t check, sim::View& state, Deadline deadline) override {
    return is_passed_over(state) ? no_digest() : judged(commands_->run(check, state, deadline));
  }

  search::Answer run_roughly(std::size_t check, sim::View& state, Deadline deadline) override {
    return is_passed_over(state) ? no_digest()
                                 : judged(commands_->run_roughly(check, state, deadline));
  }

  trace::Trace record(std::size_t check, sim::View& state, Deadline deadline) override {
    return commands_->record(check, state, deadline);
  }

 private:
  bool is_passed_over(sim::View& state) const {
    return recording_ == Recording::kLive && !state.exited() &&
           (state.marks().empty() || !promise_in(state.marks().back()));
  }

  search::Answer no_digest() const { return {.observation = digests_->add({})}; }

  search::Answer judged(search::Answer answer) {
    const std::string work(split(answer.output, '\n').front());
    if (!work.starts_with('/') || work.find("/check-") == std::string::npos) {
      fail("the checker could not start: {}", trim(answer.output));
    }
    const Log log = parse_log(read_file(work + "/log"));
    remove_tree(work);
    answer.output = output_of(log.messages);
    if (!answer.ok) return answer;

    const std::vector<std::string> changes =
        log.again.empty() ? std::vector<std::string>()
                          : differences(log.again, log.finished.empty() ? log.found : log.finished,
                                        {Kind::kExact}, "the first recovery");
    if (changes.empty()) {
      answer.observation = digests_->add(log);
    } else {
      answer.ok = false;
      answer.failure = "a second crash and recovery changed the cluster";
      answer.output = listing(changes, answer.failure);
    }
    return answer;
  }

  std::unique_ptr<search::Checker> commands_;
  std::shared_ptr<Digests> digests_;
  Recording recording_;
};

}  // namespace

std::string Digests::add(const Log& log) {
  std::string text = canonical_text(log);
  const std::scoped_lock lock(mutex_);
  texts_.try_emplace(hash_bytes(text), text);
  for (const auto& [object, line] : log.found) {
    if (line.kind == Kind::kUnjudged) unjudged_.insert(object);
  }
  for (const Digest* stage : {&log.found, &log.again}) {
    for (const auto& [key, line] : *stage) {
      if (line.kind != Kind::kKey) continue;
      write_file(fmt::format("{}/passed-{}", memory_, key), stage->at(line.value).value);
    }
  }
  return text;
}

void Digests::clear() {
  const std::scoped_lock lock(mutex_);
  texts_.clear();
}

Log Digests::at(std::uint64_t observation_hash) const {
  const std::scoped_lock lock(mutex_);
  return parse_log(texts_.at(observation_hash));
}

std::set<std::string> Digests::unjudged() const {
  const std::scoped_lock lock(mutex_);
  return unjudged_;
}

std::unique_ptr<search::Checker> digest_checker(std::unique_ptr<search::Checker> commands,
                                                std::shared_ptr<Digests> digests,
                                                Recording recording) {
  return std::make_unique<DigestChecker>(std::move(commands), std::move(digests), recording);
}

}  // namespace walcrash::postgres
