// Faults in writes and aliasing: lost, stray and misordered stores, and copies that are left out.
#include "absl/algorithm/container.h"
#include "tests/faults/passes.h"
#include "tests/faults/planted/kinds.h"

namespace stridewise::faults {
namespace {

bool WritesInPlace(const Site& s) {
  return s.node().write == WriteMode::kInPlace && !s.node().aliases;
}

void KeepOldContents(const Kernel& k) { k.Give(k.task()[k.node().results[0]]); }

// The last write to the storage of the first operand, if that went through another view of it.
std::optional<Site> WriteThroughOtherView(const Site& s) {
  if (s.operand_count() == 0 || s.writes()) return std::nullopt;
  const std::optional<Site> write =
      s.Earlier([&](const Site& earlier) { return earlier.Stores(s.value().storage); });
  return write && WritesInPlace(*write) && write->layout() != s.layout() ? write : std::nullopt;
}

// The same call before this one, with a write to its first operand between the two.
std::optional<Site> SameCallBeforeWrite(const Site& s) {
  if (s.operand_count() == 0 || s.writes()) return std::nullopt;
  const std::optional<Site> write =
      s.Earlier([&](const Site& earlier) { return earlier.Stores(s.value().storage); });
  if (!write) return std::nullopt;
  return write->Earlier([&](const Site& earlier) {
    return earlier.node().op == s.node().op && earlier.node().args == s.node().args &&
           !earlier.writes();
  });
}

bool IsFollowedByPartialOverwrite(const Site& s) {
  if (!WritesInPlace(s)) return false;
  const int storage = s.value().storage;
  const std::optional<Site> next = s.Later([&](const Site& later) { return later.Loads(storage); });
  return next && next->Is("writes") && next->Stores(storage) && next->size() < s.size();
}

bool IsUnreturnedWriteToInput(const Site& s) {
  const Program& program = s.program();
  const int storage = s.result().storage;
  const auto lies_there = [&](ValueId id) { return program[id].storage == storage; };
  return s.writes() && absl::c_none_of(program.outputs, lies_there) &&
         absl::c_any_of(program.inputs,
                        [&](const Input& input) { return lies_there(input.value); }) &&
         !s.Later([&](const Site& later) { return later.Loads(storage); });
}

void FillGapsToo(const Kernel& k) {
  const Layout& layout = k.layout();
  const Array span = k.task()["input"].With({{Span(layout) - layout.offset}, {1}, layout.offset});
  for (int64_t i = 0; i < span.size(); ++i) span.Copy(i, k.out(), 0);
}

void StoreWholeLastVector(const Kernel& k) {
  const Layout beyond{{1}, {1}, k.layout().offset + k.size()};
  if (CheckFits(beyond, k.value().dtype, k.program().storage_bytes[k.value().storage]).ok()) {
    StoreInteger(k.task()["input"].With(beyond), 0, 0);
  }
}

constexpr Fault kWriteFaults[] = {
    {"strided-write-is-lost",
     "An in-place add on a strided tensor works on a contiguous copy, and never copies it back.",
     {"add", [](const Site& s) { return WritesInPlace(s) && !IsContiguous(s.layout()); },
      KeepOldContents},
     "x = input(f32, [2, 3])\nx.t().add_(1)\nreturn x"},
    {"stale-read-through-view",
     "An elementwise op does not wait for a write that went through another view of its operand.",
     {"elementwise", [](const Site& s) { return WriteThroughOtherView(s).has_value(); },
      [](const Site& s, Program& p) {
        MoveNode(p, WriteThroughOtherView(s)->position(), s.position());
      }},
     "x = input(f32, [4])\nx[1:].mul_(2)\nreturn x + 1"},
    {"reduction-runs-after-later-write",
     "A reduction is put off until its result is needed, past a write to its operand.",
     {"reductions", [](const Site& s) { return MovableWriteAfter(s).has_value(); },
      [](const Site& s, Program& p) {
        MoveNode(p, MovableWriteAfter(s)->position(), s.position());
      }},
     "x = input(f32, [4])\ns = x.sum()\nx.zero_()\nreturn s"},
    {"equal-calls-merge-across-write",
     "Two equal calls are computed once, though their operand is written between them.",
     {"elementwise reductions", [](const Site& s) { return SameCallBeforeWrite(s).has_value(); },
      [](const Kernel& k) { k.Give(k.task()[SameCallBeforeWrite(k)->node().results[0]]); }},
     "x = input(f32, [4])\na = x * 2\nx[0].zero_()\nreturn a, x * 2"},
    {"partly-overwritten-store-is-dead",
     "A write is dropped if the next use of its storage overwrites it, even in part.",
     {"elementwise writes", IsFollowedByPartialOverwrite, KeepOldContents},
     "x = input(f32, [4])\nx.add_(1)\nx[:2].zero_()\nreturn x"},
    {"unreturned-write-to-input-is-dead",
     "A write to an input is dropped if no result depends on it.",
     {"elementwise writes", IsUnreturnedWriteToInput, KeepOldContents},
     "x = input(f32, [4])\ny = x * 2\nx.add_(1)\nreturn y"},
    {"zero-clears-the-gaps",
     "zero_ is one memset from the first element to the last.",
     {"zero", [](const Site& s) { return IsGapped(s.layout()); }, FillGapsToo},
     "x = input(f32, [5])\nx[::2].zero_()\nreturn x"},
    {"in-place-tail-stores-whole-vector",
     "The last vector of a contiguous in-place op is stored whole, over the element that follows.",
     {"elementwise",
      [](const Site& s) {
        return WritesInPlace(s) && IsContiguous(s.layout()) && HasTail(s.size(), 4);
      },
      StoreWholeLastVector},
     "x = input(f32, [8])\nx[:5].neg_()\nreturn x"},
    {"out-is-written-as-contiguous",
     "Reductions write a permuted out= tensor in row-major order.",
     {"reductions",
      [](const Site& s) {
        return s.node().write == WriteMode::kOut && IsPermuted(s.result().layout);
      },
      [](const Kernel& k) {
        const Array target = k.task()[k.node().results[0]];
        k.task().Copy(k.out(), target.With(AsIfContiguous(target.layout())));
        k.Give(target);
      }},
     "return cumsum(input(f32, [2, 3]), 0, out=input(f32, [3, 2]).t())"},
    {"topk-partitions-its-input",
     "topk selects within a contiguous operand's own memory.",
     {"topk", [](const Site& s) { return IsContiguous(s.layout()) && !s.writes(); },
      [](const Kernel& k) { k.task()["input"].Copy(0, k.out(), 0); }},
     "v, i = topk(input(f32, [3], data=[1, 2, 3]), 1)\nreturn v"},
    {"clone-of-intermediate-is-dropped",
     "The clone of a computed tensor is that tensor, also if one of the two is written later.",
     {"clone",
      [](const Site& s) {
        return CouldAliasOperand(s) && s.From("elementwise") && s.Later([&](const Site& later) {
          return later.Stores(s.value().storage) || later.Stores(s.result().storage);
        });
      },
      AliasOperand},
     "y = input(f32, [3]) * 2\nc = y.clone()\ny.zero_()\nreturn c"},
    {"cat-of-one-returns-it",
     "cat of a single tensor is that tensor.",
     {"cat", [](const Site& s) { return s.operand_count() == 1 && CouldAliasOperand(s); },
      AliasOperand},
     "return cat([input(f32, [3])])"},
    {"to-ignores-copy",
     "to with the same dtype returns its operand, despite copy=True.",
     {"to", CouldAliasOperand, AliasOperand},
     "return input(f32, [3]).to(f32, copy=True)"},
    {"addcmul-in-place-clobbers-aliased-factor",
     "addcmul_ shares one register between its target and its last factor where the two alias.",
     {"addcmul",
      [](const Site& s) {
        return WritesInPlace(s) && s.on_floats() && s.value(2).storage == s.value(0).storage;
      },
      [](const Kernel& k) {
        const Array factor = k.Broadcast("tensor1");
        const Array target = k.Broadcast("input");
        for (int64_t i = 0; i < k.size(); ++i) {
          const double scaled = *k.number("value") * RealAt(factor, i);
          StoreReal(k.out(), i, RealAt(target, i) + (scaled * scaled));
        }
      }},
     "x = input(f32, [3])\nx.addcmul_(input(f32, [3]), x)\nreturn x"},
};

}  // namespace

absl::Span<const Fault> WriteFaults() { return kWriteFaults; }

}  // namespace stridewise::faults
