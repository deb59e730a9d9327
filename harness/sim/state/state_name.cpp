#include "walcrash/sim/state/state_name.h"

#include <fmt/ranges.h>

#include "walcrash/base/error.h"
#include "walcrash/base/text.h"

namespace walcrash::sim {

StateName StateName::parse(std::string_view text) {
  const auto require = [&](bool holds) {
    if (!holds) fail("'{}' names no crash state; copy the name from a finding", text);
  };
  const auto number = [&](std::string_view digits) {
    const std::uint64_t value = parse_number(digits).value_or(kNever);
    require(value < kNever);
    return static_cast<std::uint32_t>(value);
  };
  const auto pair = [&](std::string_view both) {
    const auto halves = split(both, '.');
    require(halves.size() == 2);
    return std::pair(number(halves[0]), number(halves[1]));
  };
  const auto items = [](std::string_view list) {
    return list.empty() ? std::vector<std::string_view>() : split(list, ',');
  };

  const auto parts = split(text, ':');
  require(parts.size() == 3 || parts.size() == 4);
  StateName name;
  name.variant.sector = number(parts[0]);
  std::tie(name.events, name.moment) = pair(parts[1]);
  for (const auto item : items(parts[2])) name.lost.push_back(id_at<EffectId>(number(item)));
  for (const auto edit : items(parts.size() == 4 ? parts[3] : "")) {
    require(edit.starts_with('+') || edit.starts_with('-'));
    if (edit.starts_with('-')) {
      name.variant.dropped.push_back(id_at<EventId>(number(edit.substr(1))));
    } else {
      const auto [after, inode] = pair(edit.substr(1));
      name.variant.added.push_back({after, id_at<InodeId>(inode)});
    }
  }
  return name;
}

std::string StateName::text() const {
  std::vector<std::string> losses;
  std::vector<std::string> edits;
  losses.reserve(lost.size());
  edits.reserve(variant.added.size() + variant.dropped.size());
  for (const EffectId id : lost) losses.push_back(std::to_string(index_of(id)));
  for (const auto& [after, inode] : variant.added) {
    edits.push_back(fmt::format("+{}.{}", after, index_of(inode)));
  }
  for (const EventId id : variant.dropped) edits.push_back(fmt::format("-{}", index_of(id)));
  return fmt::format("{}:{}.{}:{}{}{}", variant.sector, events, moment, fmt::join(losses, ","),
                     edits.empty() ? "" : ":", fmt::join(edits, ","));
}

}  // namespace walcrash::sim
