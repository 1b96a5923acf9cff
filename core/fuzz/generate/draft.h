// A template under construction, which gains nodes from its outputs backwards.
#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/fuzz/generate/guess.h"
#include "core/fuzz/generate/operands.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

class Draft {
 public:
  // Empties `pattern`, and grows it.
  Draft(const Setting& setting, Template& pattern);

  const Template& pattern() const { return pattern_; }
  // The values that are read, and that nothing produces yet. A new node runs before all the others,
  // so it can read any of these.
  absl::Span<const ValueId> open() const { return open_; }
  // How many ops are yet to be grown. A node also uses up those that will guard it.
  int room() const { return room_; }

  // Each adds a call of the op, or changes nothing and returns false. The first gives an open value
  // that the op MayProduce, and the second gives a new output.
  bool Produce(const Offer& offer, ValueId wanted, Tie tie = Tie::kNone);
  bool ProduceOutput(const Offer& offer, Tie tie = Tie::kNone);

  // Returns an input as it is.
  void AddBareOutput();

 private:
  ValueId AddValue(Aim aim);
  bool GuessAt(const Offer& offer, const Wish& wish, bool is_output);
  bool Try(const Offer& offer, const Guess& guess, const Wish& wish, bool is_output);
  bool KeepsToSizeLimits(const Way& way, const Call& call);
  std::optional<size_t> FitResults(const Guess& guess, Relation& relation, ValueId wanted);
  bool MeetNeeds(const Typing& typing, size_t known_values);
  bool CanGuard(const Need& need) const;
  void OpenOperands(const Typing& typing, Taste inherited, size_t known_values);
  void WishForWrites(const Offer& offer, const Typing& typing);
  bool CanStoreAs(const Typing& typing, DType dtype, const Quantization& quantization);
  void AddResults(const Typing& typing, Relation& relation, size_t chosen, ValueId wanted);

  Setting setting_;
  Random& random_;
  Template& pattern_;
  absl::InlinedVector<ValueId, 24> open_;
  int room_;

  // The call at hand: its node, the ops that it takes, and the inputs that meet its needs.
  TemplateNode* node_ = nullptr;
  int cost_ = 0;
  absl::InlinedVector<std::pair<ValueId, Need>, 2> needy_inputs_;
};

}  // namespace stridewise
