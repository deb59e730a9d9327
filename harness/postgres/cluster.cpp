#include "walcrash/postgres/cluster.h"

#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <fstream>
#include <iterator>
#include <set>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"
#include "walcrash/scenario/shell.h"

namespace walcrash::postgres {
namespace {

constexpr double kInitdbSeconds = 600;

constexpr std::array<std::string_view, 10> kReserved{
    "listen_addresses",  "port",           "unix_socket_directories", "data_directory",
    "config_file",       "hba_file",       "external_pid_file",       "dynamic_shared_memory_type",
    "logging_collector", "log_destination"};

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
  if (std::ranges::count(kReserved, name) > 0) {
    fail("{} cannot be set: it keeps the scratch cluster private and its log readable", name);
  }
  std::string_view value = trim(assignment.substr(equals + 1));
  if (value.size() >= 2 && value.starts_with('\'') && value.ends_with('\'')) {
    value = value.substr(1, value.size() - 2);
  }
  std::string line = name + " = '";
  for (const char c : value) line.append(c == '\'' || c == '\\' ? 2 : 1, c);
  return line + "'\n";
}

Cluster::Cluster(const std::string& bin, std::string_view configuration)
    : environment_{"WALCRASH_BUILD=" + bin, "WALCRASH_PG=" + home_.path()} {
  for (const EmbeddedFile& file : postgres_scripts()) write_file(home_ / file.name, file.text);
  write_file(home_ / "settings.conf", configuration);
  const std::string cluster = home_ / "cluster";
  if (::mkdir(cluster.c_str(), S_IRWXU) != 0) fail_errno("cannot make {}", cluster);
  scenario::Shell("making the scratch cluster", command("cluster.sh"), cluster, environment_)
      .finish(Deadline::after(kInitdbSeconds));
}

std::string Cluster::command(std::string_view script) {
  return fmt::format(R"(exec sh "$WALCRASH_PG"/{})", script);
}

Cluster::Home::~Home() {
  std::ifstream file(*this / "pids");
  const std::set<pid_t> servers(std::istream_iterator<pid_t>(file), {});
  shmid_ds segment{};
  const int last_index = ::shmctl(0, SHM_INFO, &segment);
  for (int index = 0; index <= last_index; ++index) {
    const int id = ::shmctl(index, SHM_STAT, &segment);
    if (id >= 0 && segment.shm_nattch == 0 && segment.shm_perm.cuid == ::geteuid() &&
        servers.contains(segment.shm_cpid)) {
      ::shmctl(id, IPC_RMID, nullptr);
    }
  }
}

}  // namespace walcrash::postgres
