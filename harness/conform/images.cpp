#include "walcrash/conform/images.h"

#include <algorithm>
#include <set>

namespace walcrash::conform {
namespace {

using RecordKind = LoggedDisk::Record::Kind;

constexpr int kSamplesWithData = 6;

// Some subsets of the writes from `begin` to `end`, without the whole: that is the next flush's.
std::set<std::vector<std::size_t>> sample_subsets(std::span<const LoggedDisk::Record> log,
                                                  std::size_t begin, std::size_t end,
                                                  litmus::Random& random) {
  const auto writes = log.subspan(begin, end - begin);
  const bool has_data =
      std::ranges::find(writes, RecordKind::kFileData, &LoggedDisk::Record::kind) != writes.end();
  // Metadata counts only once a commit record follows, so few of its subsets show anything new.
  const int samples = has_data ? kSamplesWithData : static_cast<int>(random.one_in(4));
  std::set<std::vector<std::size_t>> subsets{{}};
  for (int sample = 0; sample < samples; ++sample) {
    const bool all_metadata = has_data && !random.one_in(3);
    std::vector<std::size_t> subset;
    for (std::size_t position = begin; position < end; ++position) {
      if ((all_metadata && log[position].kind == RecordKind::kMetadata) || random.one_in(2)) {
        subset.push_back(position);
      }
    }
    if (subset.size() < writes.size()) subsets.insert(std::move(subset));
  }
  return subsets;
}

}  // namespace

std::vector<Image> crash_images(std::span<const LoggedDisk::Record> log, std::size_t begin,
                                std::size_t last_moment, litmus::Random& random) {
  std::vector<Image> images;
  std::size_t written_at = 0;
  while (true) {
    while (begin < log.size() && log[begin].kind == RecordKind::kFlush) ++begin;
    std::size_t end = begin;
    while (end < log.size() && log[end].kind != RecordKind::kFlush) ++end;
    const std::size_t flushed_at = end < log.size() ? log[end].moment : last_moment;
    for (const std::vector<std::size_t>& extra : sample_subsets(log, begin, end, random)) {
      const std::size_t first = extra.empty() ? written_at : log[extra.back()].moment;
      images.push_back({begin, extra, first, flushed_at});
    }
    if (begin == end) return images;
    written_at = log[end - 1].moment;
    begin = end;
  }
}

}  // namespace walcrash::conform
