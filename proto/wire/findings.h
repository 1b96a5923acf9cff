// The programs of findings, which may be too long or too many for one message. Past 2 MiB they
// travel as storages, so that a message stays within gRPC's default limit.
#pragma once

#include "absl/status/status.h"
#include "proto/wire/inbox.h"
#include "proto/wire/outbox.h"
#include "stridewise/v1/fuzz.pb.h"

namespace stridewise::wire {

absl::Status MoveTextsOut(v1::Finding& finding, Outbox& outbox);
absl::Status MoveTextsOut(v1::Campaign& campaign, Outbox& outbox);

// The inverses, on the receiving side.
absl::Status MoveTextsIn(v1::Finding& finding, const Inbox& inbox);
absl::Status MoveTextsIn(v1::Campaign& campaign, const Inbox& inbox);

}  // namespace stridewise::wire
