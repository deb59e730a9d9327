#include "walcrash/record/mappings.h"

#include <unistd.h>

#include <algorithm>

#include "walcrash/base/error.h"
#include "walcrash/record/disk.h"

namespace walcrash::record {
namespace {

constexpr std::uint64_t kCheapBytes = std::uint64_t{256} << 10U;
constexpr std::size_t kMostIdleFiles = 128;
constexpr std::size_t kMostNotes = 10;

tracer::FileId id_of(const tracer::Mapping& mapping) {
  return {mapping.device, mapping.inode};
}

std::vector<tracer::Mapping> shared_within(const tracer::Tracee& tracee, trace::Range addresses) {
  std::vector<tracer::Mapping> out = tracee.mappings();
  std::erase_if(out, [&](const tracer::Mapping& mapping) {
    return !mapping.shared || addresses.within({mapping.begin, mapping.end}).empty();
  });
  return out;
}

// A mapping of a descriptor that is not open for writing is listed as shared, yet msync skips it.
bool can_write_back(const tracer::Tracee& tracee, const tracer::Mapping& mapping) {
  if (mapping.writable) return true;
  const std::string details = "\n" + tracer::read_proc(tracee.proc("smaps"));
  const std::size_t at =
      details.find("VmFlags:", details.find(fmt::format("\n{:08x}-", mapping.begin)));
  return at != std::string::npos && details.find(" sh ", at) < details.find('\n', at);
}

}  // namespace

void Mappings::add(const tracer::Tracee& tracee, std::uint64_t address, const tracer::Handle& file,
                   const trace::Origin& origin) {
  if (files_.size() >= kMostIdleFiles) sample();
  const trace::InodeId inode = writer_.find(file).value();
  for (const tracer::Mapping& mapping : shared_within(tracee, {address, address + 1})) {
    if (files_.contains(id_of(mapping))) continue;
    Fd reader = open_for_reading(file);
    if (!reader) fail_errno("cannot read {}, which is mapped", writer_.tree().path(inode));
    files_.emplace(id_of(mapping), File{inode, std::move(reader)});
  }
  watch(tracee, {address, address + 1}, origin);
}

void Mappings::watch(const tracer::Tracee& tracee, trace::Range addresses,
                     const trace::Origin& origin) {
  for (const tracer::Mapping& mapping : shared_within(tracee, addresses)) {
    const auto found = files_.find(id_of(mapping));
    if (found == files_.end() || !mapping.writable) continue;
    found->second.origin = trace::Origin{writer_.trace().names.intern("mmap"), origin.process,
                                         origin.site, origin.thread};
    if (noted_.size() >= kMostNotes || !noted_.insert(found->second.inode).second) continue;
    writer_.trace().recording.limits.push_back(fmt::format(
        "{} had a writable shared mapping (mmap), whose stores can only be sampled; --ignore it if "
        "recovery does not need it.",
        writer_.tree().path(found->second.inode)));
  }
}

std::vector<Mappings::Part> Mappings::parts(const tracer::Tracee& tracee,
                                            trace::Range addresses) const {
  std::vector<Part> out;
  if (empty()) return out;
  for (const tracer::Mapping& mapping : shared_within(tracee, addresses)) {
    const auto found = files_.find(id_of(mapping));
    if (found == files_.end() || !can_write_back(tracee, mapping)) continue;
    const trace::Range shown = addresses.within({mapping.begin, mapping.end});
    const std::uint64_t offset = mapping.offset + (shown.begin - mapping.begin);
    out.push_back({found->second.inode, {offset, offset + shown.size()}});
  }
  return out;
}

void Mappings::sample() {
  const auto is_written = [](const auto& entry) { return entry.second.origin.has_value(); };
  if (files_.size() < kMostIdleFiles && std::ranges::none_of(files_, is_written)) return;
  // In this order, so that no store falls between the last sample and the end of a mapping.
  const std::set<tracer::FileId> ended = no_longer_mapped();
  for (const auto& [id, file] : files_) {
    if (file.origin) writer_.catch_up(*file.origin, file.inode, file.reader.get());
  }
  for (const tracer::FileId id : ended) files_.erase(id);
}

void Mappings::sample_if_cheap() {
  std::uint64_t bytes = 0;
  for (const auto& [id, file] : files_) {
    if (file.origin) bytes += writer_.tree().node(file.inode).size;
  }
  if (bytes > 0 && bytes <= kCheapBytes) sample();
}

std::set<tracer::FileId> Mappings::no_longer_mapped() const {
  std::set<tracer::FileId> out;
  for (const auto& [id, file] : files_) out.insert(id);
  std::set<pid_t> seen;
  for (const tracer::Tracee& tracee : tracer_.tracees()) {
    if (out.empty() || seen.contains(tracee.pid)) continue;
    // A thread that has ended shows nothing, though its process may go on.
    for (const tracer::Mapping& mapping : tracee.mappings()) {
      seen.insert(tracee.pid);
      if (mapping.shared) out.erase(id_of(mapping));
    }
  }
  return out;
}

}  // namespace walcrash::record
