#include <cerrno>
#include <string>

#include <fmt/format.h>

#include "probe.h"

namespace walcrash::probe {

long show(long result) {
  fmt::print("{}\n", result < 0 ? -errno : result);
  return result;
}

void show(long result, std::string_view bytes) {
  if (show(result) <= 0) return;
  fmt::print("{:x}\n", std::hash<std::string_view>{}(bytes.substr(0, result)));
}

}  // namespace walcrash::probe

int main(int argc, char** argv) {
  using namespace walcrash::probe;
  const std::map<std::string, Role> roles{
      {"workload", Role::kWorkload}, {"reader", Role::kReader}, {"vandal", Role::kVandal}};
  if (argc == 4) {
    random_calls(std::stoul(argv[2]), std::stoi(argv[3]), roles.at(argv[1]));
  } else if (argc == 3 && std::string_view(argv[1]) == "dump") {
    dump(argv[2]);
  } else if (argc == 3) {
    reads().at(argv[1])(argv[2]);
  } else {
    fmt::print(stderr, "usage: check_probe (READ PATH | dump PATH | ROLE SEED COUNT)\n");
    return 2;
  }
}
