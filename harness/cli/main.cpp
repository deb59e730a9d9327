#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <exception>
#include <new>

#include "walcrash/base/error.h"
#include "walcrash/base/stop.h"
#include "walcrash/cli/terminal.h"
#include "walcrash/cli/verbs.h"
#include "walcrash/postgres/driver/driver.h"
#include "walcrash/postgres/oracle/file_hash.h"

namespace walcrash::cli {
namespace {

// Turns these signals into failed writes. Unlike an ignored signal, a handler does not pass on to
// the workload.
void survive_failed_writes() {
  struct sigaction action{};
  action.sa_handler = [](int) {};
  for (const int signal : {SIGPIPE, SIGXFSZ}) ::sigaction(signal, &action, nullptr);
}

// Otherwise the first file that we open would become a standard stream.
void fill_standard_descriptors() {
  int fd = 0;
  while (fd >= 0 && fd <= STDERR_FILENO) fd = ::open("/dev/null", O_RDWR);
  ::close(fd);
}

int run(std::vector<std::string> arguments) {
  try {
    const std::unique_ptr<Verb> program = make_program();
    const Verb* verb = program->choose(std::move(arguments));
    return verb == nullptr ? 0 : verb->run();
  } catch (const std::bad_alloc&) {
    complain("out of memory; try fewer --jobs, or a shorter workload");
  } catch (const Error& error) {
    // Ctrl-C reaches the workload and the checkers too, whose failure is then no news.
    if (interrupt_signal() == 0) complain(error.what());
  } catch (const std::exception& error) {
    if (interrupt_signal() == 0) complain(fmt::format("internal error: {}", error.what()));
  }
  return result::kErrorExitCode;
}

// So that a shell loop around us stops too.
int die_by(int signal) {
  complain("interrupted; there is no verdict");
  if (std::signal(signal, SIG_DFL) != SIG_ERR) ::kill(::getpid(), signal);
  return result::kErrorExitCode;
}

}  // namespace
}  // namespace walcrash::cli

int main(int argc, char** argv) {
  using namespace walcrash;
  if (argc == 2 && argv[1] == postgres::kDriverArgument) postgres::drive();
  if (argc == 2 && argv[1] == postgres::kFileHashArgument) postgres::print_file_hash();
  cli::fill_standard_descriptors();
  cli::survive_failed_writes();
  catch_interrupts();
  // An ignored SIGCHLD is inherited, and would leave us no child to wait for.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const int code = cli::run({argv + 1, argv + argc});
  return interrupt_signal() == 0 ? code : cli::die_by(interrupt_signal());
}
