// An assertion for the tests that give the CUDA emulator a deliberate bug to catch.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <stdexcept>
#include <string>

namespace acerlab::test {

/// Succeeds if `action` throws a std::runtime_error whose message contains `words`.
inline testing::AssertionResult fails_with(const char* words, const std::function<void()>& action) {
  try {
    action();
  } catch (const std::runtime_error& error) {
    if (std::string(error.what()).find(words) != std::string::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace acerlab::test
