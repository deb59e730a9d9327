#pragma once

#include <cstdint>
#include <string_view>

namespace walcrash::wal {

// CRC-32C, by the processor's instruction where there is one. `before` is the CRC of the bytes
// that came before.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

// The same by table, on any processor.
std::uint32_t portable_crc32c(std::string_view bytes, std::uint32_t before = 0);

}  // namespace walcrash::wal
