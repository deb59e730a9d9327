// Every way from a crash state to a file ends in that state, in a file that never changed, or in an
// error.
#include "cli/fixture.h"

namespace walcrash::test {
namespace {

// `set_up` runs beside d and wal/sub/g, with $T for that folder.
class Linked : public Cli {
 public:
  explicit Linked(std::string_view set_up) {
    must(fmt::format("T=$PWD; mkdir -p wal/sub vol; echo old > wal/sub/g; {}", set_up));
  }

  Report observe(int status, std::string_view options, std::string_view observer,
                 std::string_view script) const {
    must("echo old > wal/sub/g");
    return run(
        status,
        fmt::format("--sector 4096 --jobs 1 {} --observe {}", options, shell_quote(observer)),
        script);
  }
};

constexpr std::string_view kHasty = "echo new 1<> ../wal/sub/g";
constexpr std::string_view kCareful = "echo new 1<> ../wal/sub/g; sync ../wal/sub/g";

TEST_CASE("a symlink into a directory under test leads into the crash state") {
  const auto [set_up, path] = GENERATE(table<std::string, std::string>({
      {"ln -s $T/wal/sub/g d/l", "l"},
      {"ln -s ../wal d/l", "l/sub/g"},
      {"ln -s $T/d/../wal//sub/ d/l", "l/g"},
      {"ln -s wal alias; ln -s $T/alias/sub d/l", "l/g"},
      {"ln -s ../wal vol/hop; ln -s vol/hop far; ln -s ../far d/l", "l/sub/g"},
      {"ln -s $T/wal d/l; ln -s ../d/m wal/back; ln -s l/sub d/m", "l/back/g"},
      {"ln -s $T/wal vol/hop; ln -s $T/vol d/l", "l/hop/sub/g"},
      {"mkdir vol/in; ln -s ../../wal/sub vol/in/hop; ln -s ../vol d/l", "l/in/hop/g"},
      {"ln -s $T/wal d/l", "\"$(realpath l/sub)/g\""},
  }));
  INFO(set_up);
  const Linked linked(set_up);
  // It changes the file too, as a recovery does.
  const std::string observer = fmt::format("cat {0}; echo mine > {0}", path);
  CHECK(linked.observe(kViolation, "--dir wal", observer, kHasty).lost() ==
        "write ../wal/sub/g (4 bytes at 0)");
  linked.observe(kProved, "--dir wal", observer, kCareful);
  CHECK(linked.read("wal/sub/g") == "new\n");
}

TEST_CASE("so does one that the workload makes, or that leaves the directory and comes back") {
  const Linked linked("mkdir d/s; echo old > d/s/g; ln -s ../d/s d/round");
  const std::string script = "ln -sfn \"$PWD/s\" t; mv -T t made; sync .; echo new 1<> s/g";
  linked.observe(kViolation, "", "cat made/g || echo old", script);
  linked.must("echo old > d/s/g");
  linked.observe(kProved, "", "cat made/g round/g", script + "; sync s/g");
}

TEST_CASE("links lead into the state of a second crash too, and of a replay") {
  const Linked linked("ln -s $T/wal vol/hop; ln -s $T/vol d/l; echo kept > vol/other");
  const std::string observer = "cat l/other l/hop/sub/g; echo > l/hop/lock";
  linked.observe(kProved, "--dir wal --crashes 2", observer, kCareful);
  const Report report = linked.observe(kViolation, "--dir wal", observer, kHasty);
  linked.must(report.finding().at("replay").get<std::string>());
  CHECK(linked.must("cat crash-*/d/l/other crash-*/d/l/hop/sub/g") == "kept\nold\n");
}

TEST_CASE("a way that cannot be led into the state is an error") {
  const auto [set_up, script, path,
              message] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {"ln -s $T d/l", "true", "l/wal/sub/g", "live directory"},
      {"ln -s vol hop; ln -s $T/hop d/l", "ln -sfn wal ../hop", "l/sub/g", "live directory"},
      {"ln -s $T/vol d/l", "ln -s ../wal l/hop", "l/hop/sub/g", "live directory"},
      {"mkdir d/s; ln -s ../wal d/s/l", "mv s/l l", "l/sub/g", "relative path"},
      {"mkdir d/s; ln -s $T/d/s/../../vol d/l", "true", "l/g", "relative path"},
      {"ln -s $T/wal vol/hop; ln -s $T/vol d/l", "true", "l/../wal/sub/g", "relative path"},
      {"ln -s $T/wal vol/hop; ln -s $T/vol d/l; : > vol/g", "echo > l/g", "l/g", "changed during"},
      {"ln wal/sub/g vol/g; ln -s $T/vol d/l", "true", "l/g", "changed during"},
  }));
  INFO(set_up);
  const Linked linked(set_up);
  CHECK_THAT(linked
                 .observe(kError, "--dir wal", fmt::format("cat f {}; true", path),
                          fmt::format("{}; {}", script, kCareful))
                 .err,
             Has(message));
}

TEST_CASE("a file that the workload changed outside may not be read by its own path either") {
  const Linked linked("ln d/f vol/second");
  const std::string script =
      "echo new | tee ../wal/sub/g ../wal/made 1<> f; sync f; rm -f ../wal/gone";
  const auto observe = [&](int status, std::string_view options, std::string_view observer) {
    INFO(observer);
    linked.must("echo old > d/f; : > wal/gone; rm -f wal/made");
    return linked.observe(status, options, fmt::format("cat f; cd {}; {}", linked.path(), observer),
                          script);
  };
  for (const char* observer : {"cat wal/sub/g", "cd wal; cat made", "test -s wal/made",
                               "test ! -e wal/gone", "cat vol/second"}) {
    CHECK_THAT(observe(kError, "", observer).err, Has("changed during the run"));
  }
  observe(kProved, "--ignore " + linked.path("wal"), "cat wal/sub/g");
  // These are the checker's own by the time it reads them.
  observe(kProved, "",
          "echo > wal/sub/g; rm -f wal/made; cp /etc/passwd wal/made; cat wal/made wal/sub/g");
  observe(kProved, "", "echo ran >> wal/made");
}

}  // namespace
}  // namespace walcrash::test
