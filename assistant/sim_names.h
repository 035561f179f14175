// This layer translates between a user's text and the simulator's domains and acts, so it uses the
// simulator's names without their namespace.
#pragma once

namespace acerlab::sim {}

namespace acerlab::assistant {
using namespace sim;  // NOLINT(google-build-using-namespace)
}
