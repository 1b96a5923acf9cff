// The subcommands that generate programs, or make and keep findings.
#pragma once

#include "clients/cli/command.h"

namespace stridewise::cli {

Outcome GenCommand(const Context& context);
Outcome FuzzCommand(const Context& context);
Outcome ReduceCommand(const Context& context);
Outcome MergeCommand(const Context& context);

}  // namespace stridewise::cli
