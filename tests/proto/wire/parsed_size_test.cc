#include "proto/wire/parsed_size.h"

#include <array>
#include <memory>
#include <string>

#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/message.h"
#include "google/protobuf/unknown_field_set.h"
#include "gtest/gtest.h"
#include "stridewise/v1/service.pb.h"

namespace stridewise::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::UnknownFieldSet;

// The stream's blocks are short, so that values straddle them.
std::optional<int64_t> SizeOf(const Descriptor& type, const std::string& bytes,
                              int64_t most = INT32_MAX) {
  google::protobuf::io::ArrayInputStream stream(bytes.data(), static_cast<int>(bytes.size()), 7);
  return ParsedSize(type, stream, most);
}

std::string Repeated(const std::string& bytes, int times) {
  std::string all;
  for (int k = 0; k < times; ++k) all += bytes;
  return all;
}

std::string Serialized(const UnknownFieldSet& fields) {
  std::string bytes;
  EXPECT_TRUE(fields.SerializeToString(&bytes));
  return bytes;
}

// Holds the estimate against protobuf's own count, which leaves out the heap's headers.
void ExpectCloseToTheParsedSize(const Descriptor& type, const std::string& bytes) {
  const std::unique_ptr<google::protobuf::Message> message(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
  ASSERT_TRUE(message->ParseFromString(bytes));
  const auto used = static_cast<int64_t>(message->SpaceUsedLong());
  const int64_t estimate = SizeOf(type, bytes).value_or(0);
  EXPECT_GE(estimate, used * 9 / 10);
  EXPECT_LE(estimate, used * 6);
}

// Fills a list that has grown by doubling.
constexpr int kCount = 4000;

// The shortest encoding of so many elements, or entries with different keys.
std::string ElementsOf(const FieldDescriptor& field) {
  UnknownFieldSet fields;
  if (field.is_packable()) {
    const int width = field.type() == FieldDescriptor::TYPE_DOUBLE ? 8 : 1;
    fields.AddLengthDelimited(field.number(), std::string(size_t{kCount} * width, '\1'));
    return Serialized(fields);
  }
  for (int k = 0; k < kCount; ++k) {
    UnknownFieldSet entry;
    if (field.is_map() && field.message_type()->field(0)->type() == FieldDescriptor::TYPE_STRING) {
      entry.AddLengthDelimited(1, std::to_string(k));
    } else if (field.is_map()) {
      entry.AddVarint(1, k);
    }
    fields.AddLengthDelimited(field.number(), Serialized(entry));
  }
  return Serialized(fields);
}

TEST(ParsedSizeTest, FollowsEveryListAndMapOfTheProtocol) {
  int checked = 0;
  for (const Descriptor* one : {v1::Tensor::descriptor(), v1::Graph::descriptor(),
                                v1::Campaign::descriptor(), v1::RunRequest::descriptor()}) {
    for (int m = 0; m < one->file()->message_type_count(); ++m) {
      const Descriptor& type = *one->file()->message_type(m);
      for (int f = 0; f < type.field_count(); ++f) {
        if (!type.field(f)->is_repeated()) continue;
        SCOPED_TRACE(type.field(f)->full_name());
        ExpectCloseToTheParsedSize(type, ElementsOf(*type.field(f)));
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 50);
}

TEST(ParsedSizeTest, CountsFieldsThatAreUnknownOrOfAnotherWireType) {
  for (const int number : {int{v1::Graph::kNodesFieldNumber}, 99}) {
    std::array<UnknownFieldSet, 5> kinds;
    kinds[0].AddVarint(number, 1);
    kinds[1].AddFixed32(number, 1);
    kinds[2].AddFixed64(number, 1);
    kinds[3].AddLengthDelimited(number, "");
    kinds[4].AddGroup(number)->AddGroup(1)->AddVarint(2, 3);
    for (const UnknownFieldSet& kind : kinds) {
      ExpectCloseToTheParsedSize(*v1::Graph::descriptor(), Repeated(Serialized(kind), kCount));
    }
  }
}

TEST(ParsedSizeTest, BytesTakeTheirOwnSize) {
  v1::RunStreamRequest request;
  request.mutable_run()->add_chunks()->set_data(std::string(1000000, 'x'));
  const auto size = SizeOf(*v1::RunStreamRequest::descriptor(), request.SerializeAsString());
  EXPECT_NEAR(size.value_or(0), 1001000, 1000);
}

TEST(ParsedSizeTest, StopsOncePastTheMost) {
  const std::string nodes = Repeated({"\x12\0", 2}, 100000);
  EXPECT_NEAR(SizeOf(*v1::Graph::descriptor(), nodes + "\xFF", 5000).value_or(0), 5500, 499);
}

TEST(ParsedSizeTest, GivesNothingForMalformedBytes) {
  for (const std::string& bytes :
       {std::string("\x1A\x05xy"), std::string("\x08"), std::string("\x0E"), std::string("\x0C"),
        std::string(1, '\0'), std::string(999, '\x0B')}) {
    EXPECT_FALSE(v1::Graph().ParseFromString(bytes));
    EXPECT_EQ(SizeOf(*v1::Graph::descriptor(), bytes), std::nullopt);
  }
}

}  // namespace
}  // namespace stridewise::wire
