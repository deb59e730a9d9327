#include "walcrash/postgres/cluster.h"

#include <fcntl.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/scenario/shell.h"

namespace walcrash::postgres {
namespace {

constexpr double kInitdbSeconds = 600;

// Globs of the settings that name a place outside the cluster, a way into it, or a command.
constexpr std::array kReserved{
    "include",           "include_*",         "listen_addresses", "port",
    "unix_socket_*",     "data_directory",    "config_file",      "hba_file",
    "ident_file",        "external_pid_file", "*_temp_directory", "dynamic_shared_memory_type",
    "logging_collector", "log_destination",   "primary_*",        "promote_trigger_file",
    "*_command",         "archive_library",   "basic_archive.*",  "synchronous_standby_names"};

// An archive_command that keeps nothing.
constexpr std::array<std::string_view, 10> kIdleCommands{
    "",       ":",         "true",       "false",         "exit 0",
    "exit 1", "/bin/true", "/bin/false", "/usr/bin/true", "/usr/bin/false"};

// libpq and psql take dozens of variables, and each release adds more. Those that start with PG_
// are the regression tests'.
std::string client_variables() {
  std::string names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = split(*entry, '=').front();
    const bool plain =
        std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
    if (plain && ((name.starts_with("PG") && !name.starts_with("PG_")) ||
                  name.starts_with("PSQL") || name == "PG_COLOR")) {
      names += fmt::format(" {}", name);
    }
  }
  return names;
}

// Above the descriptors that the scripts use.
Fd open_own_program() {
  constexpr int kPastScripts = 10;
  Fd program(::fcntl(open_file("/proc/self/exe", O_PATH).get(), F_DUPFD, kPastScripts));
  if (!program) fail_errno("cannot open /proc/self/exe");
  return program;
}

void make_folder(const std::string& path) {
  if (::mkdir(path.c_str(), S_IRWXU) != 0) fail_errno("cannot make {}", path);
}

// The server takes a name in any case, and on its command line with dashes.
std::string normal_name(std::string_view name) {
  std::string normal;
  for (const char c : trim(name)) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) == 0 && c != '_' && c != '-' && c != '.') return {};
    normal += c == '-' ? '_' : static_cast<char>(std::tolower(byte));
  }
  return normal;
}

}  // namespace

std::string configuration_line(std::string_view assignment) {
  const std::size_t equals = assignment.find('=');
  const std::string name = normal_name(assignment.substr(0, equals));
  if (equals == std::string_view::npos || name.empty() ||
      assignment.find('\n') != std::string_view::npos) {
    fail("'{}' is not GUC=VALUE, as in wal_sync_method=fsync", assignment);
  }
  std::string_view value = trim(assignment.substr(equals + 1));
  if (value.size() >= 2 && value.starts_with('\'') && value.ends_with('\'')) {
    value = value.substr(1, value.size() - 2);
  }
  if (name == "archive_command") {
    if (std::ranges::count(kIdleCommands, value) == 0) {
      fail(
          "archive_command cannot be set to more than `true` or `false`: every crash state would "
          "run it");
    }
  } else if (std::ranges::any_of(kReserved,
                                 [&](const char* glob) { return glob_matches(glob, name); })) {
    fail(
        "{} cannot be set: walcrash keeps its scratch cluster private, apart from any other, and "
        "its log readable",
        name);
  }
  return fmt::format("{} = {}\n", name, quoted_setting(value));
}

std::string configuration_of(std::span<const std::string> assignments) {
  std::string lines;
  for (const std::string& assignment : assignments) lines += configuration_line(assignment);
  return lines;
}

std::string initdb_option(const std::string& option) {
  constexpr std::array<std::string_view, 15> kAllowed{"--data-checksums",
                                                      "--no-data-checksums",
                                                      "--wal-segsize",
                                                      "--encoding",
                                                      "--locale",
                                                      "--lc-collate",
                                                      "--lc-ctype",
                                                      "--locale-provider",
                                                      "--icu-locale",
                                                      "--icu-rules",
                                                      "--builtin-locale",
                                                      "--text-search-config",
                                                      "--allow-group-access",
                                                      "--sync-method",
                                                      "--no-sync-data-files"};
  if (option.find('\n') != std::string::npos) fail("an option of initdb has one line");
  choose("option of initdb", option == "-k" ? kAllowed[0] : split(option, '=').front(), kAllowed);
  return option;
}

std::string quoted_setting(std::string_view value) {
  std::string text = "'";
  for (const char c : value) text.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return text + "'";
}

Cluster::Cluster(const std::string& bin, std::vector<std::string> initdb_options)
    : program_(open_own_program()),
      environment_{"WALCRASH_BUILD=" + bin, "WALCRASH_PG=" + home_.path(),
                   "WALCRASH_PG_UNSET=" + client_variables(),
                   fmt::format("WALCRASH_PG_DRIVER=/proc/self/fd/{}", program_.get())},
      initdb_options_(std::move(initdb_options)) {
  write_file(home_ / "initdb-options", fmt::format("{}\n", fmt::join(initdb_options_, "\n")));
  for (const EmbeddedFile& file : postgres_scripts()) write_file(home_ / file.name, file.text);
  const std::string cluster = home_ / "cluster";
  make_folder(cluster);
  make_folder(home_ / "pids");
  scenario::Shell("making the scratch cluster", command("cluster.sh"), cluster, environment_)
      .finish(Deadline::after(kInitdbSeconds));
}

std::string Cluster::command(std::string_view script) {
  return fmt::format(R"(exec sh "$WALCRASH_PG"/{})", script);
}

std::string Cluster::new_folder() {
  ++folders_;
  make_folder(last_folder());
  return last_folder();
}

std::string Cluster::last_folder() const {
  return home_ / fmt::format("scenario-{}", folders_);
}

unsigned Cluster::version() const {
  return parse_number<unsigned>(trim(read_file(home_ / "cluster/PG_VERSION"))).value_or(0);
}

result::Tested Cluster::tested(std::span<const std::string> assignments) const {
  // As in "postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)".
  const std::string said = read_file(home_ / "version");
  result::Tested tested{
      .server = fmt::format("PostgreSQL {}", trim(said.substr(said.find(')') + 1))),
      .settings = initdb_options_};
  for (const std::string& assignment : assignments) {
    // A later one replaces an earlier.
    const std::string start = normal_name(split(assignment, '=').front()) + "=";
    std::erase_if(tested.settings, [&](const std::string& one) { return one.starts_with(start); });
    tested.settings.push_back(start +
                              std::string(trim(assignment.substr(assignment.find('=') + 1))));
  }
  return tested;
}

Cluster::Home::~Home() {
  shmid_ds segment{};
  const int last_index = ::shmctl(0, SHM_INFO, &segment);
  for (int index = 0; index <= last_index; ++index) {
    const int id = ::shmctl(index, SHM_STAT, &segment);
    if (id >= 0 && segment.shm_nattch == 0 && segment.shm_perm.cuid == ::geteuid() &&
        ::access((*this / fmt::format("pids/{}", segment.shm_cpid)).c_str(), F_OK) == 0) {
      ::shmctl(id, IPC_RMID, nullptr);
    }
  }
}

}  // namespace walcrash::postgres
