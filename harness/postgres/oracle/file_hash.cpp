#include "walcrash/postgres/oracle/file_hash.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <string>

#include <fmt/format.h>

#include "walcrash/base/error.h"
#include "walcrash/base/file.h"
#include "walcrash/base/hash.h"

namespace walcrash::postgres {

void print_file_hash() try {
  std::string piece(std::size_t{256} << 10U, '\0');
  std::uint64_t hash = 0;
  for (std::string path; std::getline(std::cin, path);) {
    hash = hash_bytes(path, hash);
    const Fd file = open_file(path, O_RDONLY);
    for (std::uint64_t at = 0; const std::size_t size = read_at(file.get(), at, piece, path);
         at += size) {
      hash = hash_bytes({piece.data(), size}, hash);
    }
  }
  write_all(STDOUT_FILENO, fmt::format("{:016x}", hash), "the standard output");
  std::_Exit(0);
} catch (const Error& error) {
  std::cerr << "walcrash: " << error.what() << '\n';
  std::_Exit(2);
}

}  // namespace walcrash::postgres
