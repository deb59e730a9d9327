// The fuzzer's inputs, and the fuzzer on the real server.
#include <algorithm>

#include "postgres/run.h"
#include "walcrash/postgres/fuzz/corpus.h"
#include "walcrash/postgres/fuzz/generator.h"
#include "walcrash/postgres/fuzz/trial.h"

namespace walcrash::postgres {
namespace {

using test::Has;

std::vector<FuzzInput> generated(std::uint64_t seed, unsigned version, const std::string& given) {
  Generator generator(seed, version, given);
  std::vector<FuzzInput> inputs;
  while (inputs.size() < 100) inputs.push_back(generator.next(inputs));
  return inputs;
}

TEST_CASE("each input is valid, is a script with its options, and reads back") {
  const std::vector<FuzzInput> inputs = generated(1, 18, "");
  for (const FuzzInput& input : inputs) {
    INFO(script_of(input));
    CHECK(valid_part(input, 18) == input);
    CHECK(input_in(script_of(input, true)) == input);
    CHECK(std::ranges::is_partitioned(input, &FuzzStep::is_option));
    CHECK_THAT(script_for(input, "a.sql").text(), !Has("<<") && !Has("$t"));
  }
  CHECK(generated(1, 18, "") == inputs);
  CHECK(generated(2, 18, "") != inputs);
}

TEST_CASE("inputs keep to the version, and to the user's options") {
  const Request request{.assignments = {"wal_level=minimal"}};
  for (const FuzzInput& input : generated(1, 10, facts_of(request))) {
    CHECK_THAT(script_of(input),
               !Has("STRATEGY") && !Has("wal_level") && !Has("--standby") && !Has("_slot"));
  }
}

TEST_CASE("a rollback takes back what its transaction made") {
  const FuzzInput input{{"BEGIN;", "!tx +tx"},
                        {"CREATE", "+t +t.index"},
                        {"ROLLBACK;", "tx undo"},
                        {"INSERT", "t"},
                        {"VACUUM", "!tx"}};
  CHECK(valid_part(input, 15) == FuzzInput{input[0], input[1], input[2], input[4]});
}

TEST_CASE("shrinking leaves the steps that matter, and those that they need") {
  const FuzzInput input{{"--standby", ""}, {"a", "+t"}, {"b", "t"}, {"c", "+u"},
                        {"d", "t"},        {"e", "u"},  {"f", ""},  {"g", ""}};
  const auto fails = [&](const FuzzInput& less) {
    return std::ranges::count(less, input[4]) > 0 && std::ranges::count(less, input[6]) > 0;
  };
  CHECK(shrunk(input, 15, fails) == FuzzInput{input[1], input[4], input[6]});
}

TEST_CASE("a corpus keeps what reaches something new, for later runs too") {
  const test::Sandbox box;
  const FuzzInput input{{"--standby", "+standby"}, {"SELECT 1;", ""}};
  CHECK(Corpus(box.path("c")).offer(input, {"wal:Heap/00", "site:1"}));
  Corpus later(box.path("c"));
  CHECK(later.inputs() == std::vector<FuzzInput>{input});
  CHECK(!later.offer({}, {"site:1"}));
  CHECK(later.offer({}, {"site:1", "site:2"}));
  box.write("c/mine.sql", "SELECT 1;");
  CHECK_THROWS_WITH(Corpus(box.path("c")), Has("mine.sql is not an input"));
}

TEST_CASE("a finding of the fuzzer is shrunk to a script that shows it again", "[.full]") {
  const test::Sandbox box;
  CHECK_THAT(test::run_postgres(box, "--fuzz --seed 1 --corpus c --set fsync=off", 1),
             Has("kinds of WAL record ("));
  const std::string command =
      test::reported(box, R"(.results[1].violations[0].hints[-1] | sub("To see it again: "; ""))");
  CHECK(box.sh(command).status == 1);
  CHECK(std::stoi(box.must("cat c/findings/*.sql | wc -l")) <= 4);
}

}  // namespace
}  // namespace walcrash::postgres
