#include "tests/faults/passes.h"

#include <utility>

#include "absl/algorithm/container.h"

namespace stridewise::faults {

std::optional<Site> MovableWriteAfter(const Site& site, int operand) {
  const int storage = site.value(operand).storage;
  const std::optional<Site> write =
      site.Later([&](const Site& later) { return later.Stores(storage); });
  if (!write || write->node().write != WriteMode::kInPlace) return std::nullopt;
  const std::optional<Site> awaited = write->Earlier([&](const Site& earlier) {
    return absl::c_any_of(write->node().AllOperands(),
                          [&](ValueId id) { return earlier.Stores(site.program()[id].storage); });
  });
  return awaited && awaited->position() >= site.position() ? std::nullopt : write;
}

void MoveNode(Program& program, size_t from, size_t to) {
  Node node = std::move(program.nodes[from]);
  program.nodes.erase(program.nodes.begin() + from);
  program.nodes.insert(program.nodes.begin() + to, std::move(node));
}

bool CouldAliasOperand(const Site& site) {
  if (site.writes() || site.node().aliases || site.operand_count() == 0) return false;
  const Value& result = site.result();
  return site.size() > 0 && result.dtype == site.value().dtype &&
         result.layout.shape == site.layout().shape &&
         result.layout.strides == site.layout().strides;
}

void AliasOperand(const Site& site, Program& program) {
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the loop changes the values.
  const Value operand = site.value();
  const int dropped = site.result().storage;
  for (Value& value : program.values) {
    if (value.storage != dropped) continue;
    value.storage = operand.storage;
    value.layout.offset += operand.layout.offset * SizeOf(operand.dtype) / SizeOf(value.dtype);
  }
  program.nodes[site.position()].aliases = true;
}

}  // namespace stridewise::faults
