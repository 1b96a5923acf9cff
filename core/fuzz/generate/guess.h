// The broad choices for a call that is to produce a given value, made from its op's repertoire.
#pragma once

#include <cstddef>
#include <optional>

#include "core/fuzz/generate/palette.h"
#include "core/fuzz/generate/template.h"

namespace stridewise {

struct Guess {
  const Op* op = nullptr;
  const Repertoire* repertoire = nullptr;
  const Way* way = nullptr;
  const Outline* outline = nullptr;
  DType dtype = DType::kF32;  // Of the data.
  size_t result = 0;          // Which of a pair is the wanted one.
  bool converts = false;      // The argument `dtype` is given.
};

// Whether some call of the op may produce a value of this type. Quick, and right if it says no.
inline bool MayProduce(const Offer& offer, const TensorType& type, const Palette& palette) {
  return offer.gives.Has(type.dtype) &&
         offer.repertoire->outlines.ResultRanks(palette.ranks.Last()).Has(type.rank());
}

// Requires MayProduce. An output may gain sizes of 1 more freely than a value that others read,
// since those would then be 1 all the way to the outputs.
std::optional<Guess> DrawGuess(const Offer& offer, const Template& draft, ValueId wanted,
                               bool is_output, const Setting& setting);

// A dtype and a rank for an output that the op gives from the palette's data, if there are such.
struct Aim {
  DType dtype;
  int rank;
};
std::optional<Aim> DrawAim(const Offer& offer, const Setting& setting);

}  // namespace stridewise
