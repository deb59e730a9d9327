#include "walcrash/check/printout.h"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "walcrash/base/hash.h"

namespace walcrash::check {
namespace {

// Longer than any path, so that no path is digested before it is complete.
constexpr std::size_t kBlock = 32768;
constexpr std::size_t kExcerptHalf = 4096;

}  // namespace

void Printout::append(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= 4 * kBlock) digest(2 * kBlock);
}

void Printout::finish() {
  digest(kBlock);
}

void Printout::digest(std::size_t keep) {
  boost::replace_all(pending_, scratch_path_, "<scratch>");
  std::string_view rest = pending_;
  for (; rest.size() >= keep + kBlock; rest.remove_prefix(kBlock)) {
    if (digested_ == 0) head_ = rest.substr(0, kExcerptHalf);
    hash_ = hash_bytes(rest.substr(0, kBlock), hash_);
    digested_ += kBlock;
  }
  pending_.erase(0, pending_.size() - rest.size());
}

std::string Printout::excerpt() const {
  const std::uint64_t size = digested_ + pending_.size();
  if (size <= 3 * kExcerptHalf) return pending_;
  return fmt::format("{}\n[{} bytes left out]\n{}",
                     digested_ == 0 ? pending_.substr(0, kExcerptHalf) : head_,
                     size - 2 * kExcerptHalf, pending_.substr(pending_.size() - kExcerptHalf));
}

std::string Printout::identity() const {
  if (digested_ == 0) return pending_;
  return fmt::format("{}\n[{} bytes in all, with the digest {:016x}]\n", head_,
                     digested_ + pending_.size(), hash_bytes(pending_, hash_));
}

}  // namespace walcrash::check
