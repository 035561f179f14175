// Each is defined in the file of its name.
#pragma once

#include "app/command.h"

namespace acerlab::app {

Command train_command();
Command eval_command();
Command sweep_command();
Command domain_command();
Command chat_command();
Command bench_command();
Command profile_command();

}  // namespace acerlab::app
