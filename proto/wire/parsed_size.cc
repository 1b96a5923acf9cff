#include "proto/wire/parsed_size.h"

#include "google/protobuf/io/coded_stream.h"

namespace stridewise::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// The low three bits of a tag. The rest is the field's number.
enum class WireType : uint8_t { kVarint, kFixed64, kDelimited, kGroupStart, kGroupEnd, kFixed32 };
constexpr uint32_t kWireTypeBits = 3;

// These include the heap's headers, and the room that a growing list leaves.
constexpr int64_t kNumberBytes = 8;
constexpr int64_t kStringBytes = 80;
constexpr int64_t kUnknownFieldBytes = 32;
constexpr int64_t kBareMessageBytes = 64;
constexpr int64_t kListBytes = 32;
constexpr int64_t kMapBytes = 112;
// A list of numbers doubles whenever it is full.
constexpr int64_t kListGrowth = 2;

// Without a type, such as for an unknown group, it has no fields.
int64_t EmptySizeOf(const Descriptor* type) {
  int64_t size = kBareMessageBytes;
  for (int k = 0; type != nullptr && k < type->field_count(); ++k) {
    const FieldDescriptor& field = *type->field(k);
    if (field.is_map()) {
      size += kMapBytes;
    } else {
      size += field.is_repeated() ? kListBytes : kNumberBytes;
    }
  }
  return size;
}

// Of one element.
WireType WireTypeOf(const FieldDescriptor& field) {
  switch (field.type()) {
    case FieldDescriptor::TYPE_DOUBLE:
    case FieldDescriptor::TYPE_FIXED64:
    case FieldDescriptor::TYPE_SFIXED64:
      return WireType::kFixed64;
    case FieldDescriptor::TYPE_FLOAT:
    case FieldDescriptor::TYPE_FIXED32:
    case FieldDescriptor::TYPE_SFIXED32:
      return WireType::kFixed32;
    case FieldDescriptor::TYPE_STRING:
    case FieldDescriptor::TYPE_BYTES:
    case FieldDescriptor::TYPE_MESSAGE:
      return WireType::kDelimited;
    default:
      return WireType::kVarint;
  }
}

// Null where protobuf keeps the value as an unknown field, as it does one of the wrong wire type.
const FieldDescriptor* FieldOf(const Descriptor* type, uint32_t number, WireType wire_type) {
  const FieldDescriptor* field =
      type == nullptr ? nullptr : type->FindFieldByNumber(static_cast<int>(number));
  if (field == nullptr || WireTypeOf(*field) == wire_type) return field;
  return wire_type == WireType::kDelimited && field->is_packable() ? field : nullptr;
}

// Each method is false once the bytes turn out malformed, or the size is past the most.
class Sizer {
 public:
  Sizer(google::protobuf::io::ZeroCopyInputStream& bytes, int64_t most)
      : input_(&bytes), most_(most) {}

  int64_t size() const { return size_; }

  bool AddMessage(const Descriptor* type) {
    if (!input_.IncrementRecursionDepth() || !Add(EmptySizeOf(type))) return false;
    while (const uint32_t tag = input_.ReadTag()) {
      const auto wire_type = static_cast<WireType>(tag % (1U << kWireTypeBits));
      if (wire_type == WireType::kGroupEnd) break;
      if (!AddField(FieldOf(type, tag >> kWireTypeBits, wire_type), wire_type)) return false;
    }
    input_.DecrementRecursionDepth();
    return type == nullptr || input_.ConsumedEntireMessage();
  }

 private:
  bool Add(int64_t bytes) { return (size_ += bytes) <= most_; }

  bool AddField(const FieldDescriptor* field, WireType wire_type) {
    if (field == nullptr && !Add(kUnknownFieldBytes)) return false;
    if (wire_type == WireType::kGroupStart) return AddMessage(nullptr);
    if (wire_type != WireType::kDelimited) return AddNumber(field, wire_type);
    int length = 0;
    if (!input_.ReadVarintSizeAsInt(&length)) return false;
    if (field == nullptr || field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
      return input_.Skip(length) && Add(kStringBytes + length);
    }
    // An entry holds its value, even one that is not on the wire.
    if (field->is_map() && !Add(EmptySizeOf(field->message_type()->field(1)->message_type()))) {
      return false;
    }
    const auto outer = input_.PushLimit(length);
    const bool is_added =
        field->is_packable() ? AddPacked(*field) : AddMessage(field->message_type());
    input_.PopLimit(outer);
    return is_added;
  }

  bool AddPacked(const FieldDescriptor& field) {
    const WireType wire_type = WireTypeOf(field);
    while (input_.BytesUntilLimit() > 0) {
      if (!AddNumber(&field, wire_type)) return false;
    }
    return true;
  }

  bool AddNumber(const FieldDescriptor* field, WireType wire_type) {
    if (field != nullptr && field->is_repeated() &&
        !Add(kListGrowth *
             (field->cpp_type() == FieldDescriptor::CPPTYPE_BOOL ? 1 : kNumberBytes))) {
      return false;
    }
    uint64_t ignored = 0;
    if (wire_type == WireType::kVarint) return input_.ReadVarint64(&ignored);
    if (wire_type == WireType::kFixed64) return input_.Skip(sizeof(uint64_t));
    return wire_type == WireType::kFixed32 && input_.Skip(sizeof(uint32_t));
  }

  google::protobuf::io::CodedInputStream input_;
  int64_t most_;
  int64_t size_ = 0;
};

}  // namespace

std::optional<int64_t> ParsedSize(const Descriptor& type,
                                  google::protobuf::io::ZeroCopyInputStream& bytes, int64_t most) {
  Sizer sizer(bytes, most);
  if (!sizer.AddMessage(&type) && sizer.size() <= most) return std::nullopt;
  return sizer.size();
}

}  // namespace stridewise::wire
