#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "proto/wire/inbox.h"
#include "proto/wire/outbox.h"
#include "proto/wire/text.h"
#include "tests/status_matchers.h"

namespace stridewise::wire {
namespace {

using ::absl::StatusCode;
using ::testing::HasSubstr;

Chunks OneChunk(int64_t storage, int64_t size, int64_t offset, const std::string& data) {
  Chunks chunks;
  v1::Chunk& chunk = *chunks.Add();
  chunk.set_storage(storage);
  chunk.set_size(size);
  chunk.set_offset(offset);
  chunk.set_data(data);
  return chunks;
}

TEST(InboxTest, NeverShowsAPartialStorage) {
  Inbox inbox(Side::kServer, DefaultAllocator());
  ASSERT_THAT(inbox.Accept(OneChunk(1, 4, 0, "ab")), IsOk());
  EXPECT_THAT(inbox.Storage(1), StatusIs(StatusCode::kInvalidArgument, HasSubstr("2 of its 4")));
  EXPECT_THAT(inbox.CheckComplete(),
              StatusIs(StatusCode::kInvalidArgument, HasSubstr("storage 1")));

  ASSERT_THAT(inbox.Accept(OneChunk(1, 0, 2, "cd")), IsOk());
  ASSERT_OK_AND_ASSIGN(const BufferPtr buffer, inbox.Storage(1));
  EXPECT_EQ(std::string(reinterpret_cast<const char*>(buffer->data()), buffer->size()), "abcd");
}

TEST(InboxTest, RefusesChunksThatDoNotFit) {
  const std::vector<std::pair<Chunks, std::string>> cases = {
      {OneChunk(1, 4, 3, "d"), "byte 2 is next"},   {OneChunk(1, 4, 0, "ab"), "byte 2 is next"},
      {OneChunk(1, 9, 2, "cde"), "has only 4"},     {OneChunk(2, 4, -1, "a"), "byte 0 is next"},
      {OneChunk(2, -4, 0, "a"), "cannot have -4"},  {OneChunk(0, 1, 0, "a"), "positive numbers"},
      {OneChunk(-1, 1, 0, "a"), "positive numbers"}};
  for (const auto& [chunks, message] : cases) {
    Inbox inbox(Side::kServer, DefaultAllocator());
    ASSERT_THAT(inbox.Accept(OneChunk(1, 4, 0, "ab")), IsOk());
    EXPECT_THAT(inbox.Accept(chunks), StatusIs(StatusCode::kInvalidArgument, HasSubstr(message)));
  }
}

TEST(OutboxTest, AnyStoragesArriveWholeInBoundedRuns) {
  std::mt19937 random(1);
  Outbox outbox(Side::kServer);
  std::vector<std::pair<int64_t, BufferPtr>> sent;
  for (const int64_t size :
       {kChunkBytes, int64_t{0}, int64_t{5}, (2 * kChunkBytes) + 3, kChunkBytes - 8, int64_t{0}}) {
    ASSERT_OK_AND_ASSIGN(const BufferPtr buffer, DefaultAllocator().Allocate(size));
    for (int64_t i = 0; i < size; ++i) buffer->data()[i] = static_cast<std::byte>(random());
    sent.emplace_back(outbox.Add(buffer), buffer);
    EXPECT_EQ(outbox.Add(buffer), sent.back().first);
  }

  Inbox inbox(Side::kClient, DefaultAllocator());
  const auto pass = [&](const Chunks& run) {
    EXPECT_LE(BytesIn(run), kChunkBytes);
    return inbox.Accept(run);
  };
  ASSERT_OK_AND_ASSIGN(const Chunks last, outbox.Drain(pass));
  ASSERT_THAT(pass(last), IsOk());

  for (const auto& [number, buffer] : sent) {
    ASSERT_OK_AND_ASSIGN(const BufferPtr received, inbox.Storage(number));
    ASSERT_EQ(received->size(), buffer->size());
    EXPECT_EQ(std::memcmp(received->data(), buffer->data(), buffer->size()), 0);
  }
}

TEST(TextTest, ReplacesWhatIsNotUtf8) {
  for (const std::string valid : {"", "a", "é", "€", "\U0001F600", "\U0010FFFF", "\uD7FF"}) {
    EXPECT_TRUE(IsUtf8(valid));
    EXPECT_EQ(ToUtf8(valid), valid);
  }
  // Stray, cut short, overlong, a surrogate, and past U+10FFFF.
  for (const std::string invalid : {"\x80", "\xFF", "\xE2\x82", "\xC0\xAF", "\xE0\x80\xAF",
                                    "\xED\xA0\x80", "\xF4\x90\x80\x80"}) {
    EXPECT_FALSE(IsUtf8(invalid));
    std::string replaced;
    for (size_t i = 0; i < invalid.size(); ++i) replaced += "\uFFFD";
    EXPECT_EQ(ToUtf8("x" + invalid + "y"), "x" + replaced + "y");
  }
}

TEST(TextTest, CutsBetweenCharacters) {
  EXPECT_EQ(ToUtf8("a€€", 7), "a€€");
  EXPECT_EQ(ToUtf8("a€€", 6), "a€...");
}

}  // namespace
}  // namespace stridewise::wire
